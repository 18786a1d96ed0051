// Upstream would fold the pair away, and with it the rounding.
// RUN: ref-opt %s --ref-lower-quant-casts --canonicalize --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @pair
// CHECK-DAG: arith.constant -1.310000e+02 : f32
// CHECK-DAG: arith.constant 1.240000e+02 : f32
// CHECK: arith.divf
// CHECK: arith.cmpf ord
// CHECK: math.roundeven
// CHECK: arith.trunci {{.*}} : i32 to i8
// CHECK: arith.subi
// CHECK: arith.mulf
func.func @pair(%x: f32) -> f32 {
  %q = quant.qcast %x : f32 to !quant.uniform<i8:f32, 0.5:3>
  %y = quant.dcast %q : !quant.uniform<i8:f32, 0.5:3> to f32
  return %y : f32
}

// -----

!q = tensor<*x!quant.uniform<i8:f32, 0.5>>
func.func @unranked(%x: tensor<*xf32>) -> !q {
  // expected-error @+1 {{needs a ranked, per-tensor or per-axis type}}
  %q = quant.qcast %x : tensor<*xf32> to !q
  return %q : !q
}
