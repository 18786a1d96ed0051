// RUN: ref-opt %s --ref-normalize --ref-narrow-states=always=true | FileCheck %s
// RUN: ref-opt %s --ref-normalize --ref-narrow-states | FileCheck %s --check-prefix=UNASKED

// UNASKED-NOT: f16

// CHECK-LABEL: @appends
// CHECK-SAME: tensor<?x8xf16>, %{{.*}}: tensor<?x8xf32>) -> (tensor<?x8xf16> {{.*}}, tensor<?x8xf32>)
// CHECK: arith.truncf
// CHECK: arith.extf
func.func @appends(%past: tensor<?x8xf32>, %new: tensor<?x8xf32>) -> (tensor<?x8xf32> {ref.state = 0}, tensor<?x8xf32>) {
  %all = tensor.concat dim(0) %past, %new : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
  %read = arith.mulf %all, %all : tensor<?x8xf32>
  return %all, %read : tensor<?x8xf32>, tensor<?x8xf32>
}

// Its errors would add up.
// CHECK-LABEL: @accumulates
// CHECK-NOT: f16
func.func @accumulates(%sum: tensor<8xf32>, %new: tensor<8xf32>) -> (tensor<8xf32> {ref.state = 0}) {
  %next = arith.addf %sum, %new : tensor<8xf32>
  return %next : tensor<8xf32>
}
