// Writing files safely, and finding the programs that weir starts. Errors name the path.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace weir::tool::io {

// Readers see the old file or the whole new one, also after a crash. Creates missing folders,
// follows a symbolic link and keeps the old file's permissions. A device or pipe, such as
// /dev/stdout, is written directly.
absl::Status write_atomically(const std::string& path, std::string_view contents);

// Creates the folder and its parents, and checks that files can be made in it. Call this before
// long work, so that a bad --out fails first.
absl::Status make_output_folder(const std::string& path);

// A new private folder under $TMPDIR, removed with all that it holds on destruction.
class TempFolder {
 public:
  static absl::StatusOr<TempFolder> create();

  TempFolder(TempFolder&& other) noexcept;
  TempFolder& operator=(TempFolder&& other) noexcept;
  ~TempFolder();

  const std::string& path() const { return path_; }

 private:
  explicit TempFolder(std::string path);

  std::string path_;
};

// A name with a slash is taken as a path; any other is looked up in $PATH.
std::optional<std::string> find_program(std::string_view name);

// A program in the running one's folder, such as weir-bench; failing that, in $PATH.
absl::StatusOr<std::string> find_sibling_program(std::string_view name);

}  // namespace weir::tool::io
