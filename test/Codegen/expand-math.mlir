// RUN: ref-opt %s --ref-expand-math | FileCheck %s --check-prefixes=CHECK,BARE \
// RUN:   --implicit-check-not=arith.extf --implicit-check-not=arith.truncf --implicit-check-not=math.fma
// RUN: ref-opt %s --ref-expand-math='converts-f16 rounds-to-even converts-to-nearest fuses-multiply-add' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,NATIVE

// CHECK-LABEL: @f16_is_computed_in_f32
// NATIVE: arith.extf
// CHECK: arith.divf {{.*}} : vector<4xf32>
// NATIVE: arith.truncf
// BARE: arith.bitcast {{.*}} : vector<4xi16> to vector<4xf16>
func.func @f16_is_computed_in_f32(%x: vector<4xf16>, %y: vector<4xf16>) -> vector<4xf16> {
  %z = arith.divf %x, %y : vector<4xf16>
  return %z : vector<4xf16>
}

// CHECK-LABEL: @bf16_is_rounded_in_integers
// CHECK-NOT: arith.truncf
// CHECK: arith.bitcast {{.*}} : i16 to bf16
func.func @bf16_is_rounded_in_integers(%x: f32) -> bf16 {
  %y = arith.truncf %x : f32 to bf16
  return %y : bf16
}

// CHECK-LABEL: @exp_is_a_polynomial
// CHECK-NOT: math.exp
// NATIVE: math.fma
// CHECK-NOT: math.exp
// CHECK: return
func.func @exp_is_a_polynomial(%x: vector<4xf32>) -> vector<4xf32> {
  %y = math.exp %x : vector<4xf32>
  return %y : vector<4xf32>
}

// CHECK-LABEL: @f64_calls_libm
// CHECK-NEXT: call @expm1
func.func @f64_calls_libm(%x: f64) -> f64 {
  %y = math.expm1 %x : f64
  return %y : f64
}

// CHECK-LABEL: @cube_is_two_products
// CHECK-NEXT: arith.constant
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: return
func.func @cube_is_two_products(%x: vector<4xf32>) -> vector<4xf32> {
  %three = arith.constant dense<3.0> : vector<4xf32>
  %y = math.powf %x, %three : vector<4xf32>
  return %y : vector<4xf32>
}

// CHECK-LABEL: @rounding
// NATIVE-NEXT: math.roundeven
// BARE-NOT: math.roundeven
// BARE: math.copysign
func.func @rounding(%x: f32) -> f32 {
  %y = math.roundeven %x : f32
  return %y : f32
}

// CHECK-LABEL: @rounding_joins_the_conversion
// NATIVE: llvm.call_intrinsic "llvm.lrint"(%arg0)
// BARE: arith.fptosi
func.func @rounding_joins_the_conversion(%x: vector<4xf32>) -> vector<4xi32> {
  %whole = math.roundeven %x : vector<4xf32>
  %n = arith.fptosi %whole : vector<4xf32> to vector<4xi32>
  return %n : vector<4xi32>
}
