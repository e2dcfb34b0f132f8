#include <gmock/gmock.h>

#include <random>

#include "plugins/policy/permissions/rules.hpp"
#include "plugins/providers/sandbox/git/config_file.hpp"
#include "plugins/providers/sandbox/net/proxy_request.hpp"

namespace rein {
namespace {

Ruling ruling_on(std::string_view line, const Rules& rules) {
  return rules.judge({.tool = "bash", .command = parse_command_line(line)}).ruling;
}

Rules denying(const char* rule) { return {.deny = {Rule::parse(rule).value()}}; }

TEST(CommandRules, ADeniedCommandIsFoundWhereverItStands) {
  for (const auto* line : {"rm",
                           "a; rm x",
                           "a && rm x",
                           "a | rm x",
                           "a\nrm x",
                           "a & rm x",
                           "(rm x)",
                           "{ rm x; }",
                           "echo \"$(rm x)\"",
                           "echo `rm x`",
                           "cat <(rm x)",
                           "x=$(rm x)",
                           "A=1 rm x",
                           "/bin/rm x",
                           "r'm' \"x\"",
                           "\\rm x",
                           "r\\\nm x",
                           "> f rm x",
                           "2>&1 rm x",
                           "bash -lc 'a; rm x'",
                           "eval rm x",
                           "env -u A B=1 rm x",
                           "timeout -s KILL 5 rm x",
                           "sudo -u a nice -n 1 rm x",
                           "xargs -I {} rm {}",
                           "find . -exec rm {} +",
                           "if a; then rm x; fi",
                           "for f in *; do rm $f; done",
                           "! rm x",
                           "cat <<E\n$(rm x)\nE",
                           "cat <<'E'\na\nE\nrm x",
                           "echo ${a:-$(rm x)}",
                           "echo $((1 + $(rm x)))",
                           "trap 'rm x' EXIT",
                           "f() { rm x; }",
                           "time { rm x; }",
                           "for x do rm x; done",
                           "{fd}>f rm x",
                           "case a in a) :;; esac; rm x",
                           "echo a#b; rm x",
                           "echo > $(rm x)"}) {
    EXPECT_EQ(ruling_on(line, denying("bash(rm *)")), Ruling::deny) << line;
  }
}

TEST(CommandRules, MereMentionsAreNotCommands) {
  for (const auto* line :
       {"echo rm x", "echo 'a; rm x'", "echo '$(rm x)'", "a # ; rm x",
        "cat <<'E'\n$(rm x)\nrm x\nE", "rmdir x", "git rm x", "echo \\; rm x", "command -v rm",
        "[ -f x ] && ls *.c $HOME", "timeout 5 echo rm x", "bash build.sh", "bash --version",
        "echo $((1 << 2))", "for rm in a; do :; done"}) {
    EXPECT_EQ(ruling_on(line, denying("bash(rm *)")), Ruling::none) << line;
  }
}

TEST(CommandRules, WhatCannotBeParsedAsksIfAnythingIsDeniedAndIsNeverAllowed) {
  for (const auto* line : {"$x y", "echo 'open", "echo rm x | sh", "sh -c \"$x\"", "eval $x",
                           "$'\\x72m' x", "/bin/r? x", "{r,}m x", "env -S 'rm x'", "a )",
                           "source <(a)", "case a in a) b;; esac", "git -c alias.x=push x"}) {
    EXPECT_EQ(ruling_on(line, denying("bash(curl *)")), Ruling::ask) << line;
    EXPECT_EQ(ruling_on(line, {}), Ruling::none) << line;
  }
  const Rules rules{.allow = {Rule::parse("bash(make:*)").value()},
                    .ask = {Rule::parse("bash").value()}};
  EXPECT_EQ(ruling_on("make all", rules), Ruling::allow);
  EXPECT_EQ(ruling_on("make all; other", rules), Ruling::ask);
  EXPECT_EQ(ruling_on("make 'all", rules), Ruling::ask);
}

TEST(CommandRules, AVariableThatCouldCompleteADeniedCommandAsks) {
  const auto rules = denying("bash(git push *)");
  EXPECT_EQ(ruling_on("git -C sub -c a=b push", rules), Ruling::deny);
  EXPECT_EQ(ruling_on("git $what", rules), Ruling::ask);
  EXPECT_EQ(ruling_on("echo push | xargs git", rules), Ruling::ask);
  EXPECT_EQ(ruling_on("git add $file", rules), Ruling::none);
}

TEST(CommandRules, NoTextHangsOrOverflowsTheParser) {
  std::mt19937 random(3);
  constexpr std::array kPieces{"$(", ")",  "(", "`", "'", "\"", "\\", "${",   "}",      "$((", "<<",
                               "E",  "\n", " ", ";", "<", "&",  "$",  "env ", "sh -c ", "1",   "#"};
  const auto rules = denying("bash(rm *)");
  for (int round = 0; round < 3000; ++round) {
    std::string line = "rm x; ";
    while (random() % 16 != 0) line += kPieces.at(random() % kPieces.size());
    ASSERT_EQ(ruling_on(line, rules), Ruling::deny) << line;
  }
  for (const auto* piece : {"$(", "(", "${", "\"${", "$((", "env ", "eval "}) {
    std::string line;
    for (int i = 0; i < 5000; ++i) line += piece;
    EXPECT_EQ(ruling_on(line, rules), Ruling::ask) << piece;
  }
}

TEST(PathRules, FitAsIgnoreFilesDo) {
  const auto denies = [](const char* rule, const char* path) {
    return denying(rule).judge({.tool = "write", .cwd = "/w", .paths = {path}}).ruling ==
           Ruling::deny;
  };
  EXPECT_TRUE(denies("edit(src/**)", "/w/src/a/b.c"));
  EXPECT_TRUE(denies("edit(./src/)", "/w/src/b.c"));
  EXPECT_TRUE(denies("edit(*.lock)", "/w/a/b.lock"));
  EXPECT_TRUE(denies("edit(/etc/*)", "/etc/hosts"));
  EXPECT_FALSE(denies("edit(src/*.c)", "/w/src/a/b.c"));
  EXPECT_FALSE(denies("edit(src/**)", "/w/lib/src/b.c"));
  EXPECT_FALSE(denies("read(src/**)", "/w/src/b.c"));
}

TEST(GitConfig, OnlyRemotesUpstreamsAndTheAuthorMayChange) {
  const std::string before = "[core]\n\tbare = false ; note\n[alias]\n\tx = \"!a # b\"\n";
  EXPECT_EQ(unsafe_git_change(
                before,
                before + "[Remote \"o\"]\r\n\tURL = https://example.org/r\r\n[user]\nname = A B\n"),
            std::nullopt);
  EXPECT_EQ(unsafe_git_change(before, before + "[core] pager = x\n"), "core.pager");
  EXPECT_EQ(unsafe_git_change(before, "[core]\n\tbare = false\n"), "alias.x");
  for (const auto* added :
       {"[user]\nname = a # \\\n[core]\npager = x\n", "[user]\nname = a\r[core]\rpager = x\n",
        "[remote \"o\"]\nurl = ext::x\n", "[remote \"o\"]\nurl = ssh://-oProxyCommand=x/r\n",
        "[remote \"o\"]\nurl = evil://r\n", "[remote \"o\"]\nurl = /a:b\n",
        "[remote.o]\nuploadpack = x\n", "[user]\nname = \"a\n"}) {
    EXPECT_NE(unsafe_git_change(before, before + added), std::nullopt) << added;
  }
}

TEST(Hosts, PatternsFitWholeLabelsAndPorts) {
  const auto allows = [](const char* entry, const char* host) {
    return std::ranges::any_of(host_patterns(entry), [&](auto& pattern) {
      return pattern.matches(Host::parse(host).value());
    });
  };
  EXPECT_TRUE(allows("Example.org", "EXAMPLE.org.:8"));
  EXPECT_TRUE(allows("*.example.org:443", "a.b.example.org:443"));
  EXPECT_TRUE(allows("[2001:db8::1]:80", "[2001:db8::1]:80"));
  EXPECT_TRUE(allows("registries", "index.crates.io:443"));
  EXPECT_FALSE(allows("*.example.org", "badexample.org:443"));
  EXPECT_FALSE(allows("example.org:443", "example.org:22"));
  EXPECT_FALSE(allows("registries", "example.org:443"));
}

TEST(Hosts, PrivateAddressesAreKnownInEveryForm) {
  for (const auto* address : {"0.0.0.0", "10.1.2.3", "100.64.0.1", "127.9.9.9", "169.254.1.1",
                              "172.31.0.1", "192.168.0.1", "::1", "::", "fe80::1%lo", "fd00::1",
                              "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::"}) {
    EXPECT_TRUE(is_private_address(address)) << address;
  }
  for (const auto* address : {"203.0.113.5", "172.32.0.1", "2001:db8::1", "64:ff9b::cb00:7105"})
    EXPECT_FALSE(is_private_address(address)) << address;
}

TEST(ProxyRequests, AnAddressThatCouldBeReadTwoWaysIsRefused) {
  for (const auto* head :
       {"GET http://good@bad/ HTTP/1.1", "GET /path HTTP/1.1", "CONNECT host HTTP/1.1",
        "GET http://a\\b/ HTTP/1.1", "GET http://a/ HTTP/1.1\nHost: b",
        "GET http://a/ HTTP/1.1\r\nHost : b", ""}) {
    EXPECT_FALSE(ProxyRequest::parse(std::string(head) + "\r\n\r\n")) << head;
  }
}

}  // namespace
}  // namespace rein
