#include "plugins/providers/sandbox/confine/seccomp.hpp"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "plugins/providers/sandbox/worker/protocol.hpp"

#ifndef __x86_64__
#error "The sandbox's tables of system calls are for x86-64."
#endif

namespace rein {
namespace {

constexpr std::uint32_t kRefuse = SECCOMP_RET_ERRNO | EPERM;
constexpr std::uint32_t kPretendAbsent = SECCOMP_RET_ERRNO | ENOSYS;
constexpr std::uint32_t kWhole = ~0U;
constexpr std::uint32_t kX32Calls = 0x4000'0000;
constexpr long kIoUringSetup = 425;

sock_filter load(std::size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
}
sock_filter load_call() { return load(offsetof(seccomp_data, nr)); }
sock_filter load_argument(unsigned index) {
  return load(offsetof(seccomp_data, args) + (sizeof(std::uint64_t) * index));
}
sock_filter decide(std::uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }

/// Skips `count` instructions unless the test holds.
sock_filter skip_unless(std::uint16_t test, long value, std::uint8_t count) {
  return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), 0, count,
          static_cast<std::uint32_t>(value)};
}

/// With no network namespace, this closes the network and the host's sockets.
void close_sockets(SyscallFilter& filter, bool has_proxy) {
  constexpr std::uint32_t kTypeMask = 0xF;
  if (!has_proxy) filter.on(SYS_socket, kRefuse);
  // Landlock confines `connect` on plain TCP, and nothing else.
  filter.on_bits(SYS_socket, 0, ~std::uint32_t{AF_INET}, kRefuse);
  filter.on_bits(SYS_socket, 1, kTypeMask & ~std::uint32_t{SOCK_STREAM}, kRefuse);
  filter.on_value(SYS_socket, 2, kWhole, IPPROTO_TCP, SECCOMP_RET_ALLOW);
  filter.on_bits(SYS_socket, 2, kWhole, kRefuse);
  filter.on(SYS_listen, kRefuse);
  filter.on_bits(SYS_sendto, 3, MSG_FASTOPEN, kRefuse);
  filter.on_bits(SYS_sendmsg, 2, MSG_FASTOPEN, kRefuse);
  filter.on_bits(SYS_sendmmsg, 3, MSG_FASTOPEN, kRefuse);
  // One of a pair of datagram sockets can be pointed at any other.
  filter.on_bits(SYS_socketpair, 1, SOCK_DGRAM, kRefuse);
}

}  // namespace

SyscallFilter::SyscallFilter()
    : program_{load(offsetof(seccomp_data, arch)),
               {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, AUDIT_ARCH_X86_64},
               decide(kPretendAbsent),
               load_call(),
               skip_unless(BPF_JGE, kX32Calls, 1),
               decide(kPretendAbsent)} {}

void SyscallFilter::on(long call, std::uint32_t action) {
  program_.insert(program_.end(), {skip_unless(BPF_JEQ, call, 1), decide(action)});
}

void SyscallFilter::on_value(long call, unsigned argument, std::uint32_t mask, std::uint32_t value,
                             std::uint32_t action) {
  program_.insert(program_.end(), {skip_unless(BPF_JEQ, call, 5),
                                   load_argument(argument),
                                   {BPF_ALU | BPF_AND | BPF_K, 0, 0, mask},
                                   skip_unless(BPF_JEQ, value, 1),
                                   decide(action),
                                   load_call()});
}

void SyscallFilter::on_bits(long call, unsigned argument, std::uint32_t bits,
                            std::uint32_t action) {
  program_.insert(program_.end(), {skip_unless(BPF_JEQ, call, 4), load_argument(argument),
                                   skip_unless(BPF_JSET, bits, 1), decide(action), load_call()});
}

long SyscallFilter::install(unsigned flags) {
  program_.push_back(decide(SECCOMP_RET_ALLOW));
  const sock_fprog program{static_cast<unsigned short>(program_.size()), program_.data()};
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);
}

Result<> apply_seccomp(const WorkerSpec& spec) {
  SyscallFilter filter;
  // The kernel's keyrings hold secrets, and no namespace of ours covers them.
  for (const long call : {SYS_keyctl, SYS_add_key, SYS_request_key, SYS_bpf, SYS_userfaultfd,
                          SYS_open_by_handle_at, SYS_syslog, SYS_init_module, SYS_finit_module,
                          SYS_delete_module, SYS_kexec_load, SYS_kexec_file_load}) {
    filter.on(call, kRefuse);
  }
  filter.on(kIoUringSetup, kPretendAbsent);  // Its operations pass no filter.
  filter.on_value(SYS_ioctl, 1, kWhole, TIOCSTI, kRefuse);
  filter.on_value(SYS_ioctl, 1, kWhole, TIOCLINUX, kRefuse);
  filter.on_value(SYS_socket, 0, kWhole, AF_VSOCK,
                  kRefuse);  // It leads to a virtual machine's host.
  if (spec.enforcement == Enforcement::partial) close_sockets(filter, spec.proxy_port != 0);
  if (filter.install(0) != 0) return fail(kSandboxFailed, "seccomp: {}", errno_text(errno));
  return {};
}

}  // namespace rein
