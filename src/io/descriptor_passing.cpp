#include "io/descriptor_passing.hpp"

#include <sys/socket.h>

#include <array>
#include <cstring>

namespace rein {
namespace {

/// A message of one byte with room for one descriptor.
struct Envelope {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = CMSG_LEN(sizeof(int))};
  cmsghdr* header() { return reinterpret_cast<cmsghdr*>(control.data()); }
};

}  // namespace

SystemResult<> send_descriptor(int socket, int descriptor) {
  Envelope envelope;
  *envelope.header() = {
      .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(envelope.header()), &descriptor, sizeof descriptor);
  return checked(::sendmsg(socket, &envelope.message, MSG_NOSIGNAL));
}

File receive_descriptor(int socket) {
  Envelope envelope;
  if (::recvmsg(socket, &envelope.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <= 0 ||
      envelope.header()->cmsg_type != SCM_RIGHTS)
    return {};
  int descriptor = -1;
  std::memcpy(&descriptor, CMSG_DATA(envelope.header()), sizeof descriptor);
  return File(descriptor);
}

}  // namespace rein
