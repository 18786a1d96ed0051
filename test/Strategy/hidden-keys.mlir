// RUN: ref-opt %s --ref-to-llvm='triple=x86_64-linux-gnu cpu=haswell' --mlir-print-ir-after=ref-find-groups -o /dev/null 2>&1 | FileCheck %s

!heads = tensor<2x200x8xf32>
!scores = tensor<2x200x200xf32>

func.func private @attend(%x: !heads, %hidden: f32) -> !heads {
  %scores = ref.batch_matmul %x, %x {transpose_rhs} : (!heads, !heads) -> !scores
  %empty = tensor.empty() : !scores
  %masked = linalg.map ins(%scores : !scores) outs(%empty : !scores) (%score: f32, %unused: f32) {
    %query = linalg.index 1 : index
    %key = linalg.index 2 : index
    %seen = arith.cmpi ule, %key, %query : index
    %kept = arith.select %seen, %score, %hidden : f32
    linalg.yield %kept : f32
  }
  %shares = linalg.softmax dimension(2) ins(%masked : !scores) outs(%empty : !scores) -> !scores
  %y = ref.batch_matmul %shares, %x : (!scores, !heads) -> !heads
  return %y : !heads
}

// CHECK-LABEL: @causal
// CHECK: key_loop
func.func @causal(%x: !heads) -> !heads {
  %hidden = arith.constant 0xFF800000 : f32
  %y = call @attend(%x, %hidden) : (!heads, f32) -> !heads
  return %y : !heads
}

// A score may be lower still, and then such a key counts.
// CHECK-LABEL: @only_lowered
// CHECK-NOT: key_loop
func.func @only_lowered(%x: !heads) -> !heads {
  %hidden = arith.constant -10000.0 : f32
  %y = call @attend(%x, %hidden) : (!heads, f32) -> !heads
  return %y : !heads
}
