#include "common/http/tls.h"
#include "common/kube/proxy.h"
#include "tests/unit/kube/fixture.h"

namespace slotwarden::kube {
namespace {

constexpr const char* kTwoContexts = R"(apiVersion: v1
current-context: café lab

contexts:
- {name: café lab, context: {cluster: lab, user: me, namespace: physics}}
- {name: other, context: {cluster: other}}
clusters:
- name: lab
  cluster:
    server: https://lab.test:6443
    certificate-authority: my certs/é.crt
    tls-server-name: api.test
- {name: other, cluster: {server: other.test, certificate-authority-data: Q0E=, proxy-url: "http://proxy.test"}}
users:
- name: me
  user:
    tokenFile: ../token
    exec: {apiVersion: v1, command: ./login, args: [--site, a b], env: [{name: A, value: "1"}]}
)";

std::string with_line_ends(const std::string& text, const std::string& line_end) {
  std::string changed;
  for (char c : text) changed += c == '\n' ? line_end : std::string(1, c);
  return changed;
}

class Kubeconfig : public testing::Test {
 protected:
  Kubeconfig() { folder_.write("kube/my certs/é.crt", "PEM"); }
  Config load(const std::string& text, const std::string& context = "") {
    return load_config({folder_.write("kube/config", text), context});
  }
  std::string refusal(const std::string& text) {
    return error_of([&] { load(text); });
  }

  Folder folder_;
  Variable home_{"HOME", folder_ / "home"};
  Variable listed_{"KUBECONFIG", std::nullopt};
  Variable in_pod_{"KUBERNETES_SERVICE_HOST", std::nullopt};
};

TEST_F(Kubeconfig, ReadsTheSameHoweverItWasSaved) {
  std::string clean = kTwoContexts;
  for (const std::string& text : {clean, with_line_ends(clean, "\r\n"), "\xef\xbb\xbf" + clean,
                                  clean.substr(0, clean.size() - 1), "---\n" + clean + "---\n"}) {
    Config config = load(text);
    EXPECT_EQ(config.server, "https://lab.test:6443");
    EXPECT_EQ(config.ca, "PEM");
    EXPECT_EQ(config.tls_server_name, "api.test");
    EXPECT_EQ(config.default_namespace, "physics");
    EXPECT_EQ(config.token_file, folder_ / "kube/../token");
    EXPECT_EQ(config.exec->command, folder_ / "kube/./login");
    EXPECT_THAT(config.exec->args, ElementsAre("--site", "a b"));
    EXPECT_THAT(config.exec->env, ElementsAre(testing::Pair("A", "1")));
  }
}

TEST_F(Kubeconfig, TakesTheNamedContext) {
  Config config = load(kTwoContexts, "other");
  EXPECT_EQ(config.server, "https://other.test");
  EXPECT_EQ(config.ca, "CA");
  EXPECT_EQ(config.proxy_url, "http://proxy.test");
  EXPECT_EQ(config.default_namespace, "default");
  EXPECT_THAT(context_names({folder_ / "kube/config"}), ElementsAre("café lab", "other"));
}

TEST_F(Kubeconfig, MergesFilesWithTheFirstWinningAndPathsRelativeToEach) {
  std::string first = folder_.write("first", "users: [{name: me, user: {token: mine}}]\ncurrent-context: ''");
  Variable files("KUBECONFIG",
                 first + "::" + folder_ / "missing:" + folder_.write("kube/config", kTwoContexts));
  Config config = load_config();
  EXPECT_EQ(config.token, "mine");
  EXPECT_FALSE(config.exec);
  EXPECT_EQ(config.ca, "PEM");
}

TEST_F(Kubeconfig, IsLookedForAtHome) {
  EXPECT_THAT(error_of([] { load_config(); }),
              HasSubstr("no kubeconfig at " + folder_ / "home/.kube/config"));
  folder_.write("home/.kube/config", kTwoContexts);
  EXPECT_EQ(load_config({.context = "other"}).ca, "CA");
}

TEST_F(Kubeconfig, MistakesNameTheFileAndTheEntry) {
  auto entry = [&](const std::string& cluster, const std::string& user) {
    return refusal(
        fmt::format("current-context: x\ncontexts: [{{name: x, context: {{cluster: c, user: u}}}}]\n"
                    "clusters: [{{name: c, cluster: {{{}}}}}]\nusers: [{{name: u, user: {{{}}}}}]",
                    cluster, user));
  };
  EXPECT_THAT(entry("", ""), HasSubstr("kube/config: cluster \"c\": it has no server"));
  EXPECT_THAT(entry("server: s, certificate-authority: gone.crt", ""), HasSubstr("kube/gone.crt"));
  EXPECT_THAT(entry("server: s, certificate-authority-data: '!'", ""), HasSubstr("is not base64"));
  EXPECT_THAT(entry("server: s", "token: 12345"), HasSubstr("user \"u\": token must be a string"));
  EXPECT_THAT(entry("server: s", "auth-provider: {name: oidc}"), HasSubstr("auth-provider is not supported"));
  EXPECT_THAT(refusal("current-context: x"), HasSubstr("there is no context \"x\""));
  EXPECT_THAT(refusal(""), HasSubstr("current-context is not set"));
  EXPECT_THAT(refusal("just words"), HasSubstr("not a kubeconfig"));
  EXPECT_THAT(refusal("a: 1\nb: [\n"), HasSubstr("kube/config, line "));
}

TEST_F(Kubeconfig, InAPodIsTheServiceAccount) {
  Variable host("KUBERNETES_SERVICE_HOST", "::1");
  Variable port("KUBERNETES_SERVICE_PORT", "443");
  folder_.write("account/ca.crt", "PEM");
  folder_.write("account/namespace", "slotwarden");
  Config config = in_cluster_config(folder_ / "account");
  EXPECT_EQ(config.server, "https://[::1]:443");
  EXPECT_EQ(config.token_file, folder_ / "account/token");
  EXPECT_EQ(config.default_namespace, "slotwarden");
}

TEST(Proxy, ComesFromTheEnvironmentUnlessTheHostIsExempt) {
  Variable proxy("HTTPS_PROXY", "proxy.test:3128");
  Variable exempt("NO_PROXY", "lab.test, .corp.test,192.0.2.0/25,port.test:8443");
  for (const char* url :
       {"https://far.test", "https://notlab.test", "https://192.0.2.128:443", "https://port.test:1"}) {
    EXPECT_EQ(proxy_from_environment(url), "http://proxy.test:3128") << url;
  }
  for (const char* url :
       {"https://LAB.test:6443/x", "https://a.lab.test", "https://a.corp.test", "https://192.0.2.127",
        "https://port.test:8443", "https://localhost:1", "https://127.0.0.2", "https://[::1]:6443"}) {
    EXPECT_EQ(proxy_from_environment(url), "") << url;
  }
}

TEST(Base64, RoundTripsEveryLengthOfPadding) {
  for (const std::string& bytes :
       {std::string(), std::string("a"), std::string("a\0", 2), std::string(300, '\xff')}) {
    EXPECT_EQ(http::decode_base64(http::encode_base64(bytes) + "\r\n"), bytes);
  }
}

}  // namespace
}  // namespace slotwarden::kube
