// Writing files safely, and finding the programs that weir starts. Errors name the path.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

namespace weir::tool::io {

// Readers see the old file or the whole new one, also after a crash. Creates missing folders,
// follows a symbolic link and keeps the old file's permissions. A device or pipe, such as
// /dev/stdout, is written directly.
absl::Status write_atomically(const std::string& path, std::string_view contents);

// Fails if writing one of `outputs` would replace one of `inputs`, by whatever name or link. An
// input of "-" is standard input. Call this before any work; empty names are passed over.
absl::Status protect_inputs(const std::vector<std::string>& inputs,
                            const std::vector<std::string>& outputs);

// Fails if `path` holds results or settings: JSON, YAML, XML or Google Benchmark's CSV. Call this
// before writing a page, a table or metrics there.
absl::Status protect_results(const std::string& path);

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
