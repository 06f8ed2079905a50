// Exits 0 on SIGTERM without a handler, as an init process does: by `sigtimedwait` like tini, or by
// `signalfd`.
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

int main(int argc, char** argv) {
  sigset_t term;
  ::sigemptyset(&term);
  ::sigaddset(&term, SIGTERM);
  ::sigprocmask(SIG_BLOCK, &term, nullptr);
  if (argc != 2 || ::write(STDOUT_FILENO, "up\n", 3) != 3) return 2;
  if (std::string_view(argv[1]) == "sigtimedwait") return ::sigwaitinfo(&term, nullptr) == SIGTERM ? 0 : 1;
  signalfd_siginfo info;
  return ::read(::signalfd(-1, &term, 0), &info, sizeof info) > 0 ? 0 : 1;
}
