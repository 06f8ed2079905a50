// fill-by-mmap FILE MIB: fills a file through a shared mapping, which nothing in busybox does.

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const size_t size = std::strtoul(argv[2], nullptr, 10) << 20;
  const int file = ::open(argv[1], O_RDWR | O_CREAT, 0600);
  if (file < 0 || ::ftruncate(file, static_cast<off_t>(size)) != 0) return 1;
  void* mapping = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (mapping == MAP_FAILED) return 1;
  std::memset(mapping, 1, size);
  return 0;
}
