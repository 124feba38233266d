#include "tools/weir/formats/traces/date_time.h"

#include <algorithm>
#include <array>
#include <utility>

#include "tools/weir/base/io/status.h"

namespace weir::tool::traces {
namespace {

constexpr std::array<std::string_view, 12> kMonthNames{
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<std::string_view, 7> kDayNames{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};

// From 1, or 0 if the word begins none of the names.
template <std::size_t Count>
int number_among(std::string_view word, const std::array<std::string_view, Count>& names) {
  const auto* found = std::find_if(names.begin(), names.end(),
                                   [&](std::string_view name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

// Of at most nine digits.
int digits_value(std::string_view digits) {
  int value = 0;
  for (const char digit : digits) value = value * 10 + (digit - '0');
  return value;
}

// "20240301T120000" and "20240301120000" get their punctuation.
std::string punctuated(std::string text) {
  const auto digits_from = [&](std::size_t at) {
    return std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
  };
  if (digits_from(0) == 14) text.insert(8, "t");
  if (digits_from(0) != 8) return text;
  if (text.size() >= 15 && digits_from(9) == 6) text.insert(13, ":").insert(11, ":");
  return text.insert(6, "-").insert(4, "-");
}

class DateTimeScanner {
 public:
  explicit DateTimeScanner(std::string_view text) : rest_(text) {}

  std::optional<DateTime> scan() {
    while (!rest_.empty()) {
      if (!scan_part()) return std::nullopt;
    }
    if (!make_date() || (read_.date == DateTime::Date::kNone && read_.clock_fields == 0))
      return std::nullopt;
    return std::move(read_);
  }

 private:
  std::string_view take_between(char low, char high) {
    std::size_t length = 0;
    while (length < rest_.size() && rest_[length] >= low && rest_[length] <= high) ++length;
    return std::exchange(rest_, rest_.substr(length)).substr(0, length);
  }

  bool take_one_of(std::string_view letters) {
    if (rest_.empty() || letters.find(rest_.front()) == std::string_view::npos) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool scan_part() {
    if (const std::string_view digits = take_between('0', '9'); !digits.empty()) {
      if (digits.size() <= 2 && rest_.starts_with(':')) return scan_clock(digits_value(digits));
      numbers_.push_back(digits);
      return digits.size() <= 4;
    }
    if (const std::string_view word = take_between('a', 'z'); !word.empty()) return scan_word(word);
    const bool west = rest_.starts_with('-');
    if (read_.clock_fields > 0 && take_one_of("+-")) return scan_offset(west);
    dotted_ = dotted_ || rest_.starts_with('.');
    if (rest_.starts_with("\u202f") || rest_.starts_with("\u00a0"))
      return !take_between('\x80', '\xff').empty();
    return take_one_of(" -/.,:_[]@");
  }

  bool scan_clock(int hours) {
    if (read_.clock_fields > 0) return false;
    read_.clock = absl::Hours(hours);
    for (read_.clock_fields = 1; read_.clock_fields < 3 && take_one_of(":"); ++read_.clock_fields) {
      const std::string_view digits = take_between('0', '9');
      if (digits.size() != 2 || digits_value(digits) > 60) return false;
      read_.clock += absl::Seconds(digits_value(digits) * (read_.clock_fields == 1 ? 60 : 1));
    }
    if (rest_.size() > 1 && rest_[1] >= '0' && rest_[1] <= '9' && take_one_of(".,:")) {
      std::string nanoseconds(take_between('0', '9'));
      nanoseconds.resize(9, '0');
      read_.has_fraction = true;
      read_.clock +=
          absl::Nanoseconds(digits_value(nanoseconds)) * (read_.clock_fields == 2 ? 60 : 1);
    }
    return true;
  }

  bool scan_offset(bool west) {
    std::string digits(take_between('0', '9'));
    if (take_one_of(":")) digits += take_between('0', '9');
    if (digits.empty() || digits.size() > 4) return false;
    const int value = digits_value(digits) * (digits.size() <= 2 ? 100 : 1);
    read_.offset = absl::Minutes((value / 100 * 60 + value % 100) * (west ? -1 : 1));
    return true;
  }

  bool scan_word(std::string_view word) {
    if (const int month = number_among(word, kMonthNames); month > 0) {
      return std::exchange(named_month_, month) == 0;
    }
    if (number_among(word, kDayNames) > 0) return true;
    if (read_.clock_fields == 0) {
      return std::ranges::count(std::array<std::string_view, 6>{"t", "at", "st", "nd", "rd", "th"},
                                word) > 0;
    }
    if (word == "am" || word == "pm") {
      if (read_.clock >= absl::Hours(13)) return false;
      read_.clock = read_.clock % absl::Hours(12) + absl::Hours(word == "pm" ? 12 : 0);
    } else if (word == "z" || word == "utc" || word == "gmt") {
      read_.offset = read_.offset.value_or(absl::ZeroDuration());
    } else {
      read_.zone = word;
    }
    return word.size() <= 5;
  }

  bool make_date() {
    using Date = DateTime::Date;
    if (numbers_.empty()) return named_month_ == 0;
    const bool year_first = numbers_.front().size() == 4;
    const std::size_t full = named_month_ > 0 ? 2 : 3;
    read_.date = numbers_.size() == full ? Date::kFull : Date::kYearless;
    if (named_month_ == 0 && numbers_.size() == 3 && !year_first) return leave_unordered();
    if (read_.date == Date::kFull) {
      const std::string_view year = year_first ? numbers_.front() : numbers_.back();
      read_.year = digits_value(year) + (year.size() == 2 ? 2000 : 0);
      numbers_.erase(year_first ? numbers_.begin() : numbers_.end() - 1);
      if (year.size() % 2 != 0) return false;
    } else if (named_month_ == 0 || numbers_.size() != 1) {
      return false;
    }
    read_.month = named_month_ > 0 ? named_month_ : digits_value(numbers_.front());
    read_.day = digits_value(numbers_.back());
    return true;
  }

  bool leave_unordered() {
    read_.date = DateTime::Date::kUnordered;
    for (std::size_t i = 0; i < 3; ++i) read_.numbers[i] = digits_value(numbers_[i]);
    const std::size_t last = numbers_.back().size();
    if (last % 2 == 0) {
      if (!dotted_) read_.orders.push_back(DateOrder::kMonthFirst);  // None writes month.day.year.
      read_.orders.push_back(DateOrder::kDayFirst);
    }
    if (numbers_.front().size() == 2 && last <= 2) read_.orders.push_back(DateOrder::kYearFirst);
    return !read_.orders.empty();
  }

  std::string_view rest_;
  DateTime read_;
  absl::InlinedVector<std::string_view, 4> numbers_;  // Of the date.
  int named_month_ = 0;
  bool dotted_ = false;
};

// The letters of a format's conversions, and the format as Abseil spells it.
struct Conversions {
  explicit Conversions(std::string_view format) {
    for (std::size_t at = 0; at < format.size(); ++at) {
      spelled += format[at];
      if (format[at] != '%') continue;
      const std::size_t end = format.find_first_not_of("EO*0123456789", at + 1);
      if (end == std::string_view::npos) continue;
      letters += format[end];
      spelled += end == at + 1 && format[end] == 'f' ? "E*f" : format.substr(at + 1, end - at);
      at = end;
    }
  }

  [[nodiscard]] bool has_one_of(std::string_view some) const {
    return letters.find_first_of(some) != std::string::npos;
  }

  std::string letters;
  std::string spelled;
};

// The word for %Z, which Abseil passes over. Conversions of several words come before it.
std::string_view zone_in(std::string_view text, std::string_view format) {
  for (auto spaces = std::ranges::count(format.substr(format.find("%Z")), ' '); spaces > 0;
       --spaces)
    text = io::trim(text.substr(0, text.rfind(' ')));
  text.remove_prefix(std::min(text.find_last_of(" 0123456789") + 1, text.size()));
  return text;
}

}  // namespace

std::optional<DateTime> parse_date_time(std::string_view text) {
  const std::string plain = punctuated(io::to_lower(text));
  return DateTimeScanner(plain).scan();
}

std::optional<DateTime> parse_date_time(std::string_view text, std::string_view format) {
  const Conversions used(format);
  const bool has_year = used.has_one_of("YyFDcxs");
  DateTime read;
  absl::Time time;
  if (!absl::ParseTime(io::cat(has_year ? "" : "%Y ", used.spelled),
                       has_year ? std::string(text) : io::cat(read.year, ' ', text), &time,
                       nullptr)) {
    return std::nullopt;
  }
  const absl::CivilDay day = absl::ToCivilDay(time, absl::UTCTimeZone());
  if (day.year() < 0 || day.year() > 9999) return std::nullopt;
  if (used.has_one_of("deFDcxs")) {
    read.date = has_year ? DateTime::Date::kFull : DateTime::Date::kYearless;
  }
  read.year = static_cast<int>(day.year());
  read.month = day.month();
  read.day = day.day();
  read.clock = time - absl::FromCivil(day, absl::UTCTimeZone());
  read.clock_fields = used.has_one_of("STXcrs") ? 3 : 2;
  read.has_fraction = used.has_one_of("f") || read.clock % absl::Seconds(1) != absl::ZeroDuration();
  if (used.has_one_of("zs")) read.offset = absl::ZeroDuration();
  if (format.find("%Z") != std::string_view::npos) read.zone = zone_in(text, format);
  return read;
}

absl::Status check_time_format(std::string_view format) {
  const Conversions used(format);
  constexpr std::string_view kKnown = "YymbBhdeaAHIMSfpzZsFDTRrcxX%nt";
  if (const std::size_t at = used.letters.find_first_not_of(kKnown); at != std::string::npos) {
    return io::bad_input(io::quote(io::cat('%', used.letters[at])), " is not supported");
  }
  if (used.has_one_of("MSTRrcXs")) return absl::OkStatus();
  return io::bad_input("expected a format with a time of day, such as \"%Y-%m-%d %H:%M:%S.%f\"");
}

std::optional<Duration> parse_utc_offset(std::string_view text) {
  const std::optional<DateTime> read = parse_date_time(io::cat("00:00:00 ", text));
  if (!read || !read->offset) return std::nullopt;
  return absl::ToChronoNanoseconds(*read->offset);
}

}  // namespace weir::tool::traces
