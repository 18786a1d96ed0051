// With these settings, glibc overwrites what is freed.
// RUN: env GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=165 \
// RUN:   ref-opt %s --ref-check-sizes | FileCheck %s

// Upstream gives a pad's sizes by asking its source, which is no read of data.
// CHECK-LABEL: @padded_thrice
// CHECK-NOT: above the limit
func.func @padded_thrice(%x: tensor<?x?xf32>, %fill: f32) -> tensor<?x?xf32> {
  %a = tensor.pad %x low[1, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %b = tensor.pad %a low[2, 2] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %c = tensor.pad %b low[0, 0] high[3, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %fill : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}
