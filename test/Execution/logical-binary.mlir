// RUN: %each_way ref-runner %s --entry tables --input 2x1xi1=0,1 --input 2xi1=0,1 \
// RUN:   --expect 2x2xi1=0,0,0,1 --expect 2x2xi1=0,1,1,1 --expect 2x2xi1=0,1,1,0
!r = tensor<2x2xi1>
func.func @tables(%p: tensor<2x1xi1>, %q: tensor<2xi1>) -> (!r, !r, !r) {
  %0 = ref.logical_binary and %p, %q : (tensor<2x1xi1>, tensor<2xi1>) -> !r
  %1 = ref.logical_binary or %p, %q : (tensor<2x1xi1>, tensor<2xi1>) -> !r
  %2 = ref.logical_binary xor %p, %q : (tensor<2x1xi1>, tensor<2xi1>) -> !r
  return %0, %1, %2 : !r, !r, !r
}

// Any byte but 0 is true, even in an argument that an identity hands on.
// RUN: %python -c "import numpy as n; n.save('%t.npy', n.uint8([0, 2, 128, 255]).view(bool))"
// RUN: %each_way sh -c 'ref-runner %s --entry bytes --input %t.npy --output %t.0.npy --output %t.1.npy "$@" && \
// RUN:   for i in 0 1; do tail -c 4 %t.$i.npy | od -An -tu1; done | FileCheck %s' sh
// CHECK: 1 0 0 0
// CHECK-NEXT: 0 1 1 1
func.func @bytes(%p: tensor<4xi1>) -> (tensor<4xi1>, tensor<4xi1>) {
  %true = arith.constant dense<true> : tensor<i1>
  %0 = ref.logical_binary xor %p, %true : (tensor<4xi1>, tensor<i1>) -> tensor<4xi1>
  %1 = ref.logical_binary and %p, %true : (tensor<4xi1>, tensor<i1>) -> tensor<4xi1>
  return %0, %1 : tensor<4xi1>, tensor<4xi1>
}
