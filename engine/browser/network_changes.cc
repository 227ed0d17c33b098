#include "engine/browser/network_changes.h"

#include <linux/filter.h>
#include <linux/netlink.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>

namespace browserd {
namespace {

constexpr sock_filter Load(uint32_t offset) { return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset); }
constexpr sock_filter SkipUnless(uint32_t value, uint8_t steps) {
  return BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, steps);
}
constexpr sock_filter Answer(uint32_t verdict) { return BPF_STMT(BPF_RET | BPF_K, verdict); }

}  // namespace

void HideNetworkChanges() {
  std::array filter = {
      Load(offsetof(seccomp_data, nr)),
      SkipUnless(SYS_socket, 5),
      Load(offsetof(seccomp_data, args[0])),
      SkipUnless(AF_NETLINK, 3),
      Load(offsetof(seccomp_data, args[2])),
      SkipUnless(NETLINK_ROUTE, 1),
      Answer(SECCOMP_RET_ERRNO | unsigned{EAFNOSUPPORT}),
      Answer(SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{.len = filter.size(), .filter = filter.data()};
  // This is no wall, so a kernel that refuses it stops nothing. The flag keeps older ones from slowing the process
  // down.
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW, &program);
}

}  // namespace browserd
