// The page's CSS, apart from that of the charts.
#pragma once

#include <string_view>

namespace weir::tool::report {

// The widths at which panels are drawn: three, two and one to a row of the widest layout.
inline constexpr double kNarrowPanel = 344;
inline constexpr double kHalfPanel = 536;
inline constexpr double kWidePanel = 728;

inline constexpr std::string_view kPageStyle = R"css(
:root{color-scheme:light dark;--paper:#fff;--tint:#f5f7f9;--ink:#1c2128;--soft:#59626d;--rule:#dfe3e8;
  --link:#0069a5;--worse:#a84300;--caution:#7d5a00}
@media screen and (prefers-color-scheme:dark){:root{--paper:#12161c;--tint:#1a2028;--ink:#e6e9ed;--soft:#a0a9b4;
  --rule:#303842;--link:#6db9f0;--worse:#f9a56b;--caution:#f0c64a}}
*{box-sizing:border-box}
html{-webkit-text-size-adjust:100%;text-size-adjust:100%}
body{margin:0 auto;max-width:1160px;padding:24px 24px 64px;background:var(--paper);color:var(--ink);overflow-wrap:anywhere;
  font:15px/1.5 -apple-system,BlinkMacSystemFont,"Segoe UI",Roboto,Inter,"Noto Sans",Helvetica,Arial,sans-serif}
h1,h2,h3{margin:0;line-height:1.25;font-weight:600}
h1{font-size:30px;letter-spacing:-.02em}
h2{font-size:22px;letter-spacing:-.01em}
h3{font-size:17px}
p{margin:6px 0 0;max-width:52em}
a{color:var(--link);text-decoration:none}a:hover{text-decoration:underline}
.soft{color:var(--soft)}.note{color:var(--soft);font-size:13.5px}
.brand{margin:0 0 8px;color:var(--link);font-size:13px;font-weight:600}
section{margin-top:44px;padding-top:24px;border-top:1px solid var(--rule)}

#findings{margin-top:14px;padding-top:14px}
#findings h3{margin-top:20px;font-size:15px}
.findings{list-style:none;margin:10px 0 0;padding:0;max-width:62em}
.findings li{display:grid;grid-template-columns:9em minmax(0,1fr);gap:0 16px;padding:6px 0}
.findings b{font-size:13px;line-height:22.5px;font-weight:600;color:var(--soft)}
.findings b::before{display:inline-block;width:1.4em;font-size:11px;content:"\25CF"}
.better b{color:var(--link)}.better b::before{content:"\25B2"}
.worse b{color:var(--worse)}.worse b::before{content:"\25BC"}
.caution b{color:var(--caution)}.caution b::before{content:"\25C6"}
#findings .listing{margin:0 0 24px}
#findings figure{margin:12px 0 24px}#findings .opening .listing h3{margin-top:14px}
@media (min-width:1050px){.opening{display:grid;grid-template-columns:minmax(0,1fr) 380px;grid-template-rows:auto 1fr;gap:0 40px}
  .opening>figure{grid-area:1/2/3}.opening .panels{grid-template-columns:1fr!important;gap:12px;margin-top:8px}
  #findings .opening .wide{display:none}#findings .opening .narrow{display:block}#findings .opening figcaption h3{margin-top:0}}
nav{margin-top:20px;font-size:13.5px}
nav p{display:flex;flex-wrap:wrap;gap:2px 18px;max-width:none}

figure,.listing,.snippet{margin:36px 0 0}
.legend{display:flex;flex-wrap:wrap;gap:2px 16px;list-style:none;margin:10px 0 0;padding:0;font-size:13px}
.legend li{display:flex;align-items:center;gap:4px}.swatch{flex:none}
.panels{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,310px),1fr));gap:28px 40px;margin-top:18px;align-items:start}
.panels svg{display:block;width:100%;max-width:400px;height:auto;overflow:visible}
.panels .wide{display:none}
@media (min-width:700px){.panels.one{grid-template-columns:minmax(0,728px)}
  .one .wide{display:block;max-width:none}.one .narrow{display:none}}
@media (min-width:1050px){.panels.two{grid-template-columns:1fr 1fr}
  .two .wide{display:block;max-width:none}.two .narrow{display:none}}

.folds{display:flex;flex-wrap:wrap;gap:0 22px;margin-top:12px}.folds details[open]{width:100%;margin-bottom:16px}
summary{cursor:pointer;color:var(--link);font-size:14px;padding:4px 0}
section>details{border-top:1px solid var(--rule);padding-top:8px;margin-top:8px}
section>:not(details)+details{margin-top:32px}
section>details>summary{font-size:15px;font-weight:600}summary span{font-weight:400}
.scroll{overflow:auto;max-height:80vh;margin-top:10px}
table{border-collapse:separate;border-spacing:0;font-size:13px;line-height:1.4;overflow-wrap:break-word}
th,td{padding:6px 12px;text-align:left;vertical-align:top;border-bottom:1px solid var(--rule);max-width:34em}
th{position:sticky;top:0;background:var(--tint);font-weight:600;vertical-align:bottom}
td.long{min-width:16em}td.word{white-space:nowrap}
.n{text-align:right;font-variant-numeric:tabular-nums}td.n{white-space:nowrap}
tbody tr:hover{background:var(--tint)}
pre{margin:10px 0 0;padding:14px 16px;overflow:auto;background:var(--tint);border-radius:6px;
  font:13px/1.5 ui-monospace,SFMono-Regular,Menlo,Consolas,monospace}

@media (max-width:600px){body{padding:12px 16px 48px}.brand,#findings>h2{display:none}.findings{font-size:14px;line-height:1.4}h1{font-size:24px}h2{font-size:20px}
  .findings li{grid-template-columns:minmax(0,1fr)}th,td{padding:6px 8px}
  #findings th,#findings td{padding:6px 3px;font-size:12px}#findings td{white-space:normal;min-width:0}}
@media print{.panels svg,tr{break-inside:avoid}.scroll{max-height:none}nav{display:none}}
)css";

}  // namespace weir::tool::report
