// RUN: ref-opt %s --ref-drop-flags | FileCheck %s

// CHECK-LABEL: @flags
// CHECK-NEXT: math.exp %arg0 : f32
// CHECK-NEXT: arith.truncf %0 upward : f32 to f16
// CHECK-NEXT: arith.addi %arg1, %arg1 : i32
// CHECK-NEXT: arith.shrui %2, %arg1 : i32
func.func @flags(%x: f32, %n: i32) -> (f16, i32) {
  %power = math.exp %x fastmath<afn, nnan> : f32
  %half = arith.truncf %power upward : f32 to f16
  %sum = arith.addi %n, %n overflow<nsw, nuw> : i32
  %shifted = arith.shrui %sum, %n exact : i32
  return %half, %shifted : f16, i32
}
