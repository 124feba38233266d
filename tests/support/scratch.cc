#include "tests/support/scratch.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>

namespace weir::test {

namespace fs = std::filesystem;

Scratch::Scratch() : path_(fs::canonical(fs::temp_directory_path()) / "weir-test-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot create " + path_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string Scratch::path(std::string_view name) const { return fs::path(path_) / name; }

std::string Scratch::write(std::string_view name, std::string_view contents) const {
  const fs::path file = path(name);
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << contents << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
  return file;
}

std::string Scratch::write_script(std::string_view name, std::string_view body) const {
  std::string file = write(name, std::string("#!/bin/sh\n").append(body).append("\n"));
  fs::permissions(file, fs::perms::owner_all);
  return file;
}

std::string Scratch::read(std::string_view name) const { return read_file(path(name)); }

bool Scratch::has(std::string_view name) const { return fs::exists(path(name)); }

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string source_path(std::string_view relative) { return fs::path(WEIR_SOURCE_DIR) / relative; }

std::string as_saved_on_windows(std::string_view text) {
  std::string bytes = "\xFF\xFE";
  for (const char16_t unit : fs::path(std::u8string(text.begin(), text.end())).u16string()) {
    if (unit == u'\n') bytes += {'\r', '\0'};
    bytes += {static_cast<char>(unit & 0xFF), static_cast<char>(unit >> 8)};
  }
  return bytes;
}

}  // namespace weir::test
