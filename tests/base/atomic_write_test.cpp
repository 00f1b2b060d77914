#include "base/atomic_write.h"

#include "bad_input.h"
#include "io/files.h"

namespace ftpl {
namespace {

TEST_CASE("write_atomically writes through a chain of symlinks whose last one dangles") {
  const ScratchDirectory root;
  root.write("store/other", "");
  std::filesystem::create_symlink("store/link", root.path() / "link");
  std::filesystem::create_symlink("data", root.path() / "store/link");
  for (const char* contents : {"created", "replaced"}) {
    write_atomically(root.path() / "link", {contents, "!"});
    CHECK(is_symlink(root.path() / "link"));
    CHECK(is_symlink(root.path() / "store/link"));
    CHECK(read_file(root.path() / "store/data").bytes == std::string(contents) + "!");
  }
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(root.path() / "store")) == 3);
}

TEST_CASE("write_atomically throws on a symlink cycle and keeps the link") {
  const ScratchDirectory root;
  std::filesystem::create_symlink("cycle", root.path() / "cycle");
  check_input_error([&] { write_atomically(root.path() / "cycle", {"x"}); }, "symbolic links");
  CHECK(is_symlink(root.path() / "cycle"));
}

TEST_CASE("write_atomically keeps the mode of the file that it replaces") {
  const ScratchDirectory root;
  const std::filesystem::path file = root.write("data", "old");
  for (const int mode : {0400, 0640, 0777}) {
    permissions(file, static_cast<std::filesystem::perms>(mode));
    write_atomically(file, {std::to_string(mode)});
    CHECK(static_cast<int>(status(file).permissions()) == mode);
    CHECK(read_file(file).bytes == std::to_string(mode));
  }
}

}  // namespace
}  // namespace ftpl
