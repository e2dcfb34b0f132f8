// Takes the place of libpsl for the bundled libcurl. libpsl brings ICU and the shared C++ runtime
// with it, which is a quarter of the time that libcurl takes to load. libcurl asks it only which
// cookies to accept, and rein never turns cookies on. These are its answers when it has no list, on
// which libcurl accepts none.
extern "C" {
const void* psl_builtin() { return nullptr; }
void* psl_latest(const char* /*file*/) { return nullptr; }
void psl_free(void* /*list*/) {}
int psl_check_version_number(int /*version*/) { return 0; }
int psl_is_public_suffix(const void* /*list*/, const char* /*domain*/) { return 1; }
int psl_is_cookie_domain_acceptable(const void* /*list*/, const char* /*host*/,
                                    const char* /*domain*/) {
  return 0;
}
}
