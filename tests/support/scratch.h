// Files for tests. A failure here throws, which fails the test.
#pragma once

#include <string>
#include <string_view>

namespace weir::test {

// A new folder, removed with all that it holds on destruction.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string path(std::string_view name) const;

  // Creates any folders in `name`, and returns the file's path.
  std::string write(std::string_view name, std::string_view contents) const;
  // An executable /bin/sh script.
  std::string write_script(std::string_view name, std::string_view body) const;
  std::string read(std::string_view name) const;
  bool has(std::string_view name) const;

 private:
  std::string path_;
};

std::string read_file(const std::string& path);

// The path of a file in the repository: source_path("tests/tools/io/data/sample.json").
std::string source_path(std::string_view relative);

// UTF-8 text as Windows PowerShell saves it: UTF-16LE with a byte order mark, and CRLF.
std::string as_saved_on_windows(std::string_view text);

}  // namespace weir::test
