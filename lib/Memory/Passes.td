// Where each tensor lives: weights, arguments, results and temporaries.

include "Support/RefPass.td"

def PackConstantsPass : RefPass<"ref-pack-constants"> {
  let summary = "Lay out constant weights in the order that a kernel reads";
}

def BindBuffersPass : RefPass<"ref-bind-buffers"> {
  let summary = "Make entries take the caller's buffers and return a status";
}

def BufferizePass : RefPass<"ref-bufferize"> {
  let summary = "Turn tensors into buffers, computing results in place";
}

def OutlineKernelsPass : RefPass<"ref-outline-kernels"> {
  let summary = "Move each linalg op into a function; equal ones share it";
  let options = [Option<"profile", "profile", "bool", "false", "Time each call">];
}

def PlanWorkspacePass : RefPass<"ref-plan-workspace"> {
  let summary = "Place every temporary in the caller's workspace";
  let options = [Option<"pointerBits", "pointer-bits", "unsigned", "64",
                        "The width of size_t">,
                 Option<"tight", "tight", "bool", "false",
                        "Search for the place of each static temporary">];
}

def CheckFirstPass : RefPass<"ref-check-first"> {
  let summary = "Move each check, and what it reads, ahead of the other work";
}

def TileGroupsPass : RefPass<"ref-tile-groups"> {
  let summary = "Run each group in a loop over its tasks";
}
