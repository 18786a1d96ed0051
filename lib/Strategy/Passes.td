// What chooses. The stages after it only obey.

include "Support/RefPass.td"

class TargetPass<string name, list<Option> more = []> : RefPass<name> {
  let options = [
    Option<"triple", "triple", "std::string", "", "As for --ref-to-llvm">,
    Option<"cpu", "cpu", "std::string", "", "As for --ref-to-llvm">,
    Option<"features", "mattr", "std::string", "", "As for --ref-to-llvm">,
    Option<"threads", "threads", "unsigned", "1", "The most threads to use">,
    Option<"optimizeSize", "optimize-size", "bool", "false",
           "As for --ref-to-llvm">,
  ] # more;
}

def SchedulePass : TargetPass<"ref-schedule"> {
  let summary = "Choose tiles, packing and threads, as a ref.schedule attribute";
  let description = [{
    Chooses each product's tile while it is on tensors, and all else once ops
    are on buffers. Fields that are written already stay, and are an error if
    the target cannot obey them.
  }];
}

def FindGroupsPass : TargetPass<"ref-find-groups", [
    Option<"taskRows", "task-rows", "unsigned", "0",
           "For tests: make every group, with tasks of this many rows">]> {
  let summary = "Choose the ops that a task takes its rows through, as ref.group";
}
