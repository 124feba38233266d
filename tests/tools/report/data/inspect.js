// Looks for faults of layout in each report that the page holds in a frame, and lists them.

function luminance(color) {
  const [r, g, b] = color.match(/[\d.]+/g).slice(0, 3).map((part) => {
    const share = part / 255;
    return share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4;
  });
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

function contrast(first, second) {
  const [low, high] = [luminance(first), luminance(second)].sort((a, b) => a - b);
  return (high + 0.05) / (low + 0.05);
}

function overlap(a, b) {
  return Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
         Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
}

function inspectPanel(panel, view, paper, fault) {
  const edge = panel.getBoundingClientRect();
  if (edge.width === 0) return;
  const seen = [];
  for (const text of panel.querySelectorAll('text')) {
    const box = text.getBoundingClientRect();
    const style = view.getComputedStyle(text);
    const name = text.textContent;
    if (box.left < edge.left - 8 || box.right > edge.right + 8) fault(`outside its panel: ${name}`);
    if (parseFloat(style.fontSize) * text.getScreenCTM().a < 10) fault(`too small: ${name}`);
    if (contrast(style.fill, paper) < 4.5) fault(`too faint: ${name}`);
    if (seen.some((other) => overlap(box, other))) fault(`overprinted: ${name}`);
    seen.push(box);
  }
}

function inspect(frame, fault) {
  const page = frame.contentDocument;
  const view = frame.contentWindow;
  for (const fold of page.querySelectorAll('details')) fold.open = true;
  const body = view.getComputedStyle(page.body);
  const paper = body.backgroundColor;
  if ((luminance(paper) < 0.5) !== (frame.style.colorScheme === 'dark')) fault('the wrong theme');
  if (contrast(body.color, paper) < 7) fault('faint text');
  if (page.documentElement.scrollWidth > view.innerWidth) fault('scrolls sideways');
  if (page.querySelector('script, img, link, iframe, object, [src]')) fault('not self-contained');
  for (const link of page.querySelectorAll('a')) {
    const target = link.getAttribute('href');
    if (page.querySelectorAll(`[id="${target.slice(1)}"]`).length !== 1) fault(`bad link ${target}`);
  }
  const panels = page.querySelectorAll('.panels svg');
  if (panels.length === 0) fault('no chart');
  for (const panel of panels) inspectPanel(panel, view, paper, fault);
}

window.addEventListener('load', () => {
  const frames = [...document.querySelectorAll('iframe')];
  const faults = new Set();
  for (const frame of frames) inspect(frame, (what) => faults.add(`${frame.title}: ${what}`));
  document.body.textContent = [`inspected ${frames.length}`, ...faults, 'done'].join('\n');
});
