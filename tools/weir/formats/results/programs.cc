#include "tools/weir/formats/results/programs.h"

#include <algorithm>
#include <cstddef>
#include <set>
#include <utility>

#include "tools/weir/base/io/strings.h"

namespace weir::tool::results {
namespace {

using ProgramNames = std::vector<std::vector<std::string>>;
using Mark = std::pair<std::string, std::string>;  // A program's name, and what may set it apart.

// A mark that only one version has, such as a temporary folder, cannot pair programs up.
class Recurrence {
 public:
  void add(const Mark& mark, std::size_t version) { versions_[mark].insert(version); }
  bool recurs(const Mark& mark) const { return versions_.at(mark).size() > 1; }

 private:
  std::map<Mark, std::set<std::size_t>> versions_;
};

struct Path {
  explicit Path(std::string_view text) {
    std::string path(text);
    std::ranges::replace(path, '\\', '/');
    for (const std::string_view part : io::split(path, '/')) {
      if (!file.empty() && file != ".") folders.push_back(file);
      file = part;
    }
  }

  std::vector<std::string> folders;
  std::string file;
};

// The folders that, within some version, hold some but not all of the programs of one file name.
std::set<Mark> telling_folders(const std::vector<Revision>& versions) {
  Recurrence seen;
  std::set<Mark> telling;
  for (std::size_t version = 0; version < versions.size(); ++version) {
    std::map<std::string, std::size_t> namesakes;
    std::map<Mark, std::size_t> within;
    for (const Origin& origin : versions[version]) {
      const Path path(origin.executable);
      ++namesakes[path.file];
      for (const std::string& folder : std::set(path.folders.begin(), path.folders.end())) {
        ++within[{path.file, folder}];
      }
    }
    for (const auto& [mark, count] : within) {
      seen.add(mark, version);
      if (count < namesakes[mark.first]) telling.insert(mark);
    }
  }
  std::erase_if(telling,
                [&](const Mark& mark) { return versions.size() > 1 && !seen.recurs(mark); });
  return telling;
}

ProgramNames names_by_path(const std::vector<Revision>& versions) {
  const std::set<Mark> telling = telling_folders(versions);
  ProgramNames names;
  for (const Revision& version : versions) {
    names.emplace_back();
    for (const Origin& origin : version) {
      Path path(origin.executable);
      std::erase_if(path.folders, [&](const auto& folder) {
        return !telling.contains({path.file, folder});
      });
      path.folders.push_back(path.file);
      names.back().push_back(io::join(path.folders, "/"));
    }
  }
  return names;
}

// Repetitions are numbered or dated, as in run1 and run2.
std::string without_digits(std::string name) {
  std::erase_if(name, [](char letter) { return letter >= '0' && letter <= '9'; });
  return name;
}

// Whether each has a benchmark that the other lacks, or most of those in common are far apart.
bool differ_in_content(const Origin& a, const Origin& b) {
  constexpr double kFarApart = 1.25;
  const std::map<std::string_view, double> first = a.times();
  const std::map<std::string_view, double> second = b.times();
  std::size_t common = 0;
  std::size_t far = 0;
  for (const auto& [name, time] : first) {
    const auto other = second.find(name);
    if (other == second.end()) continue;
    ++common;
    if (std::max(time, other->second) > kFarApart * std::min(time, other->second)) ++far;
  }
  return common > 0 && (common < std::min(first.size(), second.size()) || 2 * far > common);
}

}  // namespace

ProgramNames name_programs(const std::vector<Revision>& versions) {
  ProgramNames names = names_by_path(versions);
  const auto for_each_file = [&](const auto& visit) {
    for (std::size_t version = 0; version < versions.size(); ++version) {
      for (std::size_t i = 0; i < versions[version].size(); ++i) {
        const Origin& origin = versions[version][i];
        if (!origin.file.empty())
          visit({names[version][i], without_digits(origin.file)}, version, i);
      }
    }
  };
  Recurrence seen;
  for_each_file(
      [&](const Mark& mark, std::size_t version, std::size_t) { seen.add(mark, version); });

  std::set<std::string> ambiguous;
  std::map<std::pair<std::size_t, std::string>, const Origin*> latest;  // By version and name.
  for_each_file([&](const Mark& mark, std::size_t version, std::size_t i) {
    if (!seen.recurs(mark)) return;
    const Origin& origin = versions[version][i];
    const Origin* other = std::exchange(latest[{version, mark.first}], &origin);
    if (other != nullptr && without_digits(other->file) != mark.second &&
        differ_in_content(*other, origin)) {
      ambiguous.insert(mark.first);
    }
  });

  std::map<Mark, std::string> shown;
  for_each_file([&](const Mark& mark, std::size_t version, std::size_t i) {
    if (!ambiguous.contains(mark.first)) return;
    names[version][i] = shown.try_emplace(mark, versions[version][i].file).first->second;
  });
  return names;
}

}  // namespace weir::tool::results
