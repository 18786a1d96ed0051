// What puts ops together, as their schedules and groups say.

include "Support/RefPass.td"

def PrepareProductsPass : RefPass<"ref-prepare-products"> {
  let summary = "Give each product the operands that its instruction wants";
}

def FusePass : RefPass<"ref-fuse"> {
  let summary = "Fuse elementwise ops into each other and into products";
}
