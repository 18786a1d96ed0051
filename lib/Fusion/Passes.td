// What puts ops together, as their schedules and groups say.

include "Support/RefPass.td"

def PrepareProductsPass : RefPass<"ref-prepare-products"> {
  let summary = "Give each product the operands that its instruction wants";
}

def FusePass : RefPass<"ref-fuse"> {
  let summary = "Fuse elementwise ops into each other and into products";
}

def SkipRowsPass : RefPass<"ref-skip-rows"> {
  let summary = "Have products skip the rows that masks keep from all results";
}
