#include "rabbitmq/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <new>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace weir::rabbitmq::internal {
namespace {

template <class T>
using PcreOwner = std::unique_ptr<T, void (*)(T*)>;

PCRE2_SPTR pcre_text(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

// The literal characters after a leading `^`. An alternative anywhere could escape them.
std::string literal_prefix(std::string_view text) {
  std::string prefix;
  if (!text.starts_with('^') || text.find('|') != std::string_view::npos) return prefix;
  for (std::size_t i = 1; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (absl::ascii_isalnum(byte) || std::string_view("-_:/").find(text[i]) != text.npos) {
      prefix += text[i];
    } else if (text.substr(i).starts_with("\\.")) {
      prefix += text[++i];
    } else {
      // What follows may make the last character optional.
      if (byte != '$' && !prefix.empty()) prefix.pop_back();
      break;
    }
  }
  return prefix;
}

// How long the escape or the POSIX class at the start of `rest` is. Anything else is one byte.
std::size_t item_length(std::string_view rest, bool in_class) {
  const auto through = [&](std::string_view end) {
    const std::size_t found = rest.find(end, 2);
    return found == rest.npos ? rest.size() : found + end.size();
  };
  if (rest.starts_with("\\Q")) return through("\\E");
  if (rest.starts_with("\\p{") || rest.starts_with("\\P{")) return through("}");
  if (rest.starts_with("\\p") || rest.starts_with("\\P") || rest.starts_with("\\c")) return 3;
  if (rest.starts_with('\\')) return 2;
  if (!in_class || !rest.starts_with("[:")) return 1;
  const std::size_t end = rest.find_first_not_of("^abcdefghijklmnopqrstuvwxyz", 2);
  return end != rest.npos && rest.substr(end).starts_with(":]") ? end + 2 : 1;
}

// Erlang has PCRE 8, which takes some text literally that PCRE2 refuses or gives a meaning: an
// unknown escape, the hyphen in [\w-.], and {,2}.
std::string for_pcre2(std::string_view text) {
  std::string out;
  std::size_t members_start = text.npos;  // Of the class that is open.
  bool after_set = false;
  for (std::size_t at = 0; at < text.size();) {
    const bool in_class = members_start != text.npos;
    const std::string_view rest = text.substr(at);
    const std::string_view item = rest.substr(0, item_length(rest, in_class));
    const auto is_escape_of = [&](std::string_view letters) {
      return item.size() > 1 && item[0] == '\\' && letters.find(item[1]) != letters.npos;
    };
    if ((item == "-" && after_set) || rest.starts_with("{,")) out += '\\';
    const bool unknown = is_escape_of("ijmqyFIJMOTY") || (in_class && is_escape_of("gkzABCGKRXZ"));
    out += unknown ? item.substr(1) : item;
    after_set = in_class && (is_escape_of("dDhHpPsSvVwW") || item.starts_with("[:"));
    if (item == "[" && !in_class) members_start = at + (rest.starts_with("[^") ? 2 : 1);
    if (item == "]" && in_class && at > members_start) members_start = text.npos;
    at += item.size();
  }
  return out;
}

}  // namespace

struct Pattern::Compiled {
  PcreOwner<pcre2_code> code{nullptr, pcre2_code_free};
  PcreOwner<pcre2_match_context> limits{pcre2_match_context_create(nullptr),
                                        pcre2_match_context_free};
};

Pattern::Pattern(std::string_view text) : prefix_(literal_prefix(text)) {
  auto compiled = std::make_shared<Compiled>();
  if (!compiled->limits) throw std::bad_alloc();
  int code = 0;
  PCRE2_SIZE offset = 0;
  const std::string source = for_pcre2(text);
  compiled->code.reset(pcre2_compile(pcre_text(source), source.size(), 0, &code, &offset, nullptr));
  if (!compiled->code) {
    std::array<PCRE2_UCHAR, 256> reason{};
    pcre2_get_error_message(code, reason.data(), reason.size());
    error_ = absl::StrCat(reinterpret_cast<const char*>(reason.data()), " at offset ",
                          std::min(offset, text.size()));
    return;
  }
  pcre2_set_match_limit(compiled->limits.get(), kMatchLimit);
  pcre2_jit_compile(compiled->code.get(), PCRE2_JIT_COMPLETE);  // Without it, PCRE2 interprets.
  compiled_ = std::move(compiled);
}

Match Pattern::match(std::string_view name) const {
  if (!compiled_ || !name.starts_with(prefix_)) return Match::kNo;
  thread_local const PcreOwner<pcre2_match_data> data(pcre2_match_data_create(1, nullptr),
                                                      pcre2_match_data_free);
  const int result = pcre2_match(compiled_->code.get(), pcre_text(name), name.size(), 0, 0,
                                 data.get(), compiled_->limits.get());
  if (result >= 0) return Match::kYes;
  return result == PCRE2_ERROR_NOMATCH ? Match::kNo : Match::kGaveUp;
}

}  // namespace weir::rabbitmq::internal
