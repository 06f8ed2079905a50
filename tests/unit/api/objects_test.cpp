#include <gmock/gmock.h>

#include "common/api/fields.h"
#include "common/api/node.h"
#include "common/api/pod.h"
#include "common/api/slot_job.h"
#include "common/api/slot_policy.h"

namespace slotwarden {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

template <class T>
T from_text(std::string_view text) {
  T object;
  from_json(nlohmann::json::parse(text), object);
  return object;
}

PodTemplate template_with(std::string_view fields) {
  return from_text<SlotJob>(
             fmt::format(R"({{"spec":{{"memory":"1Gi","template":{{"spec":{{{}}}}}}}}})", fields))
      .spec.pod;
}

TEST(Pod, RequestsCountInitContainersSidecarsAndOverheadAsKubeletDoes) {
  const auto pod = from_text<Pod>(R"({"spec":{"overhead":{"cpu":"10m"},
    "initContainers":[{"restartPolicy":"Always","resources":{"requests":{"cpu":"100m","memory":"1Gi"}}},
                      {"resources":{"requests":{"cpu":"4","memory":"1Gi"}}}],
    "containers":[{"resources":{"requests":{"cpu":"1"},"limits":{"cpu":"2","memory":"2Gi","nvidia.com/gpu":1}}}]}})");
  EXPECT_EQ(pod.requests, (Resources{MilliCpu{4110}, kGiB * 3, {{"nvidia.com/gpu", 1}}}));
}

TEST(Pod, OurLabelsAloneDoNotMakeATask) {
  EXPECT_FALSE(from_text<Pod>(R"({"metadata":{"labels":{"slotwarden.dev/job":"a","slotwarden.dev/task":"0",
    "slotwarden.dev/attempt":"0"}}})")
                   .task);
}

TEST(Pod, TheTaskIsTheContainerThatTheAnnotationNamesOrElseTheFirst) {
  auto json = nlohmann::json::parse(R"({"metadata":{"name":"a-0-0","finalizers":["slotwarden.dev/outcome"]},
    "spec":{"initContainers":[{"name":"init"}],"containers":[{"name":"proxy"},{"name":"work"}]},
    "status":{"containerStatuses":[{"name":"proxy"},{"name":"work"}]}})");
  const auto task = [&] { return from_text<Pod>(serialize(json)).task->task()->name; };
  EXPECT_EQ(task(), "proxy");
  for (const auto& [named, expected] : {std::pair{"work", "work"}, {"gone", "proxy"}, {"init", "proxy"}}) {
    put(json["metadata"]["annotations"], "slotwarden.dev/container", named);
    EXPECT_EQ(task(), expected) << named;
  }
}

TEST(Constraints, AffinityTermsAreAlternatives) {
  const auto constraints = from_text<Constraints>(R"({"affinity":{"nodeAffinity":{
    "requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[{},
      {"matchExpressions":[{"key":"cores","operator":"Gt","values":["8"]},{"key":"old","operator":"DoesNotExist"}]},
      {"matchFields":[{"key":"metadata.name","operator":"In","values":["pet"]}]}]}}}})");
  EXPECT_TRUE(constraints.selects("n", {{"cores", "16"}}));
  EXPECT_TRUE(constraints.selects("pet", {}));
  EXPECT_FALSE(constraints.selects("n", {{"cores", "8"}}));
  EXPECT_FALSE(constraints.selects("n", {{"cores", "16"}, {"old", ""}}));
}

TEST(Constraints, ATolerationMustMatchKeyValueAndEffect) {
  const auto constraints =
      from_text<Constraints>(R"({"tolerations":[{"key":"a","value":"1","effect":"NoSchedule"}]})");
  EXPECT_FALSE(constraints.untolerated({{"a", "1", "NoSchedule"}, {"b", "", "PreferNoSchedule"}}));
  EXPECT_TRUE(constraints.untolerated({{"a", "2", "NoSchedule"}}));
  EXPECT_TRUE(constraints.untolerated({{"a", "1", "NoExecute"}}));
}

TEST(SlotJob, TemplatesThatNeedMoreThanWeCheckGoToTheScheduler) {
  EXPECT_FALSE(template_with(R"("containers":[{"ports":[{"containerPort":1}]}],"volumes":[{"emptyDir":{}}])")
                   .needs_scheduler);
  for (const char* fields : {R"("containers":[{"ports":[{"hostPort":1}]}])",
                             R"("containers":[{"ports":[{"containerPort":1}]}],"hostNetwork":true)",
                             R"("containers":[{}],"volumes":[{"persistentVolumeClaim":{}}])",
                             R"("containers":[{}],"volumes":[{"ephemeral":{}}])",
                             R"("containers":[{}],"affinity":{"podAntiAffinity":{"a":1}})",
                             R"("containers":[{}],"topologySpreadConstraints":[{}])",
                             R"("containers":[{}],"resourceClaims":[{}])"}) {
    EXPECT_TRUE(template_with(fields).needs_scheduler) << fields;
  }
}

TEST(SlotJob, AnErrorNamesTheWholePathToItsField) {
  EXPECT_THAT([] { from_text<SlotJob>(R"({"spec":{"memory":"1Gi","retry":{"memory":{"max":"2GB"}}}})"); },
              ThrowsMessage<Error>(HasSubstr("spec.retry.memory.max: \"2GB\" is not a quantity")));
  EXPECT_THAT(template_with(R"("containers":[{}],"nodeSelector":{"gpu":true})").problem,
              HasSubstr("spec.template.spec.nodeSelector.gpu: must be a string"));
}

// What a released operator has stored must read back whole, so this text only ever grows.
TEST(JobStatus, TheStoredFormReadsAndWritesUnchanged) {
  const auto stored =
      nlohmann::json::parse(R"({"phase":"Running","observedGeneration":2,"observedRelease":"r",
    "afterCompleted":["a"],"idle":1,"running":2,"held":2,"succeeded":3,"failed":1,"requeued":4,"lastRequeue":"Evicted.",
    "succeededTasks":"0-2","failures":[{"tasks":"4","exitCode":3,"message":"m"}],
    "holds":[{"tasks":"3,7","reason":"RuntimeExceeded","code":21,"subcode":0,"message":"m","limit":"1h","policy":"p"}],
    "retries":[{"tasks":"5","attempts":2,"failures":1,"memory":"128Mi"}],"grown":[{"memory":"128Mi","tasks":1}],
    "waiting":{"reason":"R","message":"m","nearest":"n","remedy":"r","ruledOut":[{"condition":"c","nodes":2}]},
    "usage":{"tasks":4,"peakMemory":"60Mi","cpuSeconds":1.5,"runSeconds":9000000000.25,"unmeteredSeconds":2.5,
    "otherAttempts":{"count":2,"peakMemory":"63Mi","cpuSeconds":0.5,"runSeconds":7.5,"unmeteredSeconds":1.5},
    "highWaterMemory":"64Mi","highWaterAttempts":5,"largestSlot":"128Mi","exceededMemory":"64Mi"},
    "startTime":"2030-01-01T00:00:00Z","finishTime":"2030-01-02T00:00:00Z","conditions":[{"type":"Held","status":"True",
    "reason":"R","message":"m","lastTransitionTime":"2030-01-01T00:00:00Z"}]})");
  EXPECT_EQ(serialize(from_text<JobStatus>(serialize(stored))), serialize(stored));
}

TEST(SlotPolicy, TheHighestPriorityThatMatchesAppliesAndNamesBreakTies) {
  const std::vector<SlotPolicy> policies{
      from_text<SlotPolicy>(R"({"metadata":{"name":"b"}})"),
      from_text<SlotPolicy>(R"({"metadata":{"name":"a"}})"),
      from_text<SlotPolicy>(
          R"({"metadata":{"name":"c"},"spec":{"priority":1,"nodeSelector":{"matchLabels":{"x":"y"}}}})")};
  EXPECT_EQ(policy_for({}, policies)->meta.name, "a");
  EXPECT_EQ(policy_for({{"x", "y"}}, policies)->meta.name, "c");
}

}  // namespace
}  // namespace slotwarden
