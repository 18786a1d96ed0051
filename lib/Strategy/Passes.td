include "mlir/Pass/PassBase.td"

def SchedulePass : Pass<"ref-schedule"> {
  let summary = "Choose tiles, packing and threads, as a ref.schedule attribute";
  let description = [{
    Schedules products while they are on tensors, and every other linalg op once
    it is on buffers. Fields that are written already stay, and are an error if
    the target cannot obey them.
  }];
  let options = [
    Option<"triple", "triple", "std::string", "", "As for --ref-to-llvm">,
    Option<"cpu", "cpu", "std::string", "", "As for --ref-to-llvm">,
    Option<"threads", "threads", "unsigned", "1", "The most threads to use">,
  ];
}
