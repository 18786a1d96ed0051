// Every attribute and row of types survives the custom form, the generic form
// and bytecode.
// RUN: ref-opt %s -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: ref-opt %t.mlir | diff %t.mlir -
// RUN: ref-opt %s --mlir-print-op-generic | ref-opt | diff %t.mlir -
// RUN: ref-opt %s --emit-bytecode | ref-opt | diff %t.mlir -

// CHECK-LABEL: @batch_matmul
func.func @batch_matmul(%a: tensor<2x3x3xf32>, %b: tensor<3x3xf32>, %c: tensor<?x3x3x1xf32>) {
  // CHECK-NEXT: ref.batch_matmul %arg0, %arg1 : (tensor<2x3x3xf32>, tensor<3x3xf32>) -> tensor<2x3x3xf32>
  %0 = ref.batch_matmul %a, %b : (tensor<2x3x3xf32>, tensor<3x3xf32>) -> tensor<2x3x3xf32>
  // CHECK-NEXT: {adjugate_rhs, transpose_lhs}
  %1 = ref.batch_matmul %a, %b {transpose_lhs, adjugate_rhs} : (tensor<2x3x3xf32>, tensor<3x3xf32>) -> tensor<?x?x3xf32>
  // CHECK-NEXT: {adjugate_lhs, transpose_rhs}
  %2 = ref.batch_matmul %a, %b {adjugate_lhs, transpose_rhs} : (tensor<2x3x3xf32>, tensor<3x3xf32>) -> tensor<2x3x3xf32>
  // CHECK-NEXT: {channels_last, frontend.layer = "mix"}
  %3 = ref.batch_matmul %a, %c {channels_last, frontend.layer = "mix"} : (tensor<2x3x3xf32>, tensor<?x3x3x1xf32>) -> tensor<7x2x3x3xf32>
  return
}

// CHECK-LABEL: @fully_connected
func.func @fully_connected(%x: tensor<2x2x3xf32>, %w: tensor<3x3xf32>, %b: tensor<3xf32>) {
  // CHECK-NEXT: ref.fully_connected %arg0, %arg1 : (tensor<2x2x3xf32>, tensor<3x3xf32>) -> tensor<4x3xf32>
  %0 = ref.fully_connected %x, %w : (tensor<2x2x3xf32>, tensor<3x3xf32>) -> tensor<4x3xf32>
  // CHECK-NEXT: ref.fully_connected %arg0, %arg1, %arg2 {activation = #ref.activation<relu>, keep_dims}
  %1 = ref.fully_connected %x, %w, %b {keep_dims, activation = #ref.activation<relu>} : (tensor<2x2x3xf32>, tensor<3x3xf32>, tensor<3xf32>) -> tensor<2x2x3xf32>
  // CHECK-NEXT: {activation = #ref.activation<relu6>, transpose_weights}
  %2 = ref.fully_connected %x, %w {transpose_weights, activation = #ref.activation<relu6>} : (tensor<2x2x3xf32>, tensor<3x3xf32>) -> tensor<4x3xf32>
  // CHECK-NEXT: {activation = #ref.activation<relu_n1_to_1>}
  %3 = ref.fully_connected %x, %w {activation = #ref.activation<relu_n1_to_1>} : (tensor<2x2x3xf32>, tensor<3x3xf32>) -> tensor<4x3xf32>
  // CHECK-NEXT: ref.fully_connected %arg0, %arg1 :
  %4 = ref.fully_connected %x, %w {activation = #ref.activation<none>} : (tensor<2x2x3xf32>, tensor<3x3xf32>) -> tensor<4x3xf32>
  return
}

// CHECK-LABEL: @logical_binary
func.func @logical_binary(%p: tensor<4x1xi1>, %q: tensor<?xi1>, %s: tensor<i1>) {
  // CHECK-NEXT: ref.logical_binary and %arg0, %arg1 : (tensor<4x1xi1>, tensor<?xi1>) -> tensor<4x?xi1>
  %0 = ref.logical_binary and %p, %q : (tensor<4x1xi1>, tensor<?xi1>) -> tensor<4x?xi1>
  // CHECK-NEXT: ref.logical_binary or
  %1 = ref.logical_binary or %p, %q : (tensor<4x1xi1>, tensor<?xi1>) -> tensor<4x0xi1>
  // CHECK-NEXT: ref.logical_binary xor %arg2, %arg2 : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %2 = ref.logical_binary xor %s, %s : (tensor<i1>, tensor<i1>) -> tensor<i1>
  return
}

!i8 = !quant.uniform<i8:f32, 0.5:-300>
!u8 = !quant.uniform<u8:f32, 0.5:128>
!i16 = !quant.uniform<i16:f32, 0.5>
!columns = !quant.uniform<i8<-127:127>:f32:1, {0.5:1, 0.25:-1}>
!bias = !quant.uniform<i32:f32:0, {0.5, 0.25}>

// CHECK-LABEL: @element_types
// CHECK-COUNT-9: ref.fully_connected
func.func @element_types(%f32: tensor<2x2xf32>, %f16: tensor<2x2xf16>, %bf16: tensor<2x2xbf16>,
    %i8: tensor<2x2x!i8>, %u8: tensor<2x2x!u8>, %i16: tensor<2x2x!i16>, %columns: tensor<2x2x!columns>,
    %b_f32: tensor<2xf32>, %b_f16: tensor<2xf16>, %b_i32: tensor<2xi32>, %b_i64: tensor<2xi64>, %b_q: tensor<2x!bias>) {
  %0 = ref.fully_connected %f32, %f16, %b_f32 : (tensor<2x2xf32>, tensor<2x2xf16>, tensor<2xf32>) -> tensor<2x2xf32>
  %1 = ref.fully_connected %f32, %bf16 : (tensor<2x2xf32>, tensor<2x2xbf16>) -> tensor<2x2xf32>
  %2 = ref.fully_connected %f32, %columns : (tensor<2x2xf32>, tensor<2x2x!columns>) -> tensor<2x2xf32>
  %3 = ref.fully_connected %f16, %f16, %b_f16 : (tensor<2x2xf16>, tensor<2x2xf16>, tensor<2xf16>) -> tensor<2x2xf32>
  %4 = ref.fully_connected %bf16, %bf16, %b_f32 : (tensor<2x2xbf16>, tensor<2x2xbf16>, tensor<2xf32>) -> tensor<2x2xbf16>
  %5 = ref.fully_connected %u8, %columns, %b_q : (tensor<2x2x!u8>, tensor<2x2x!columns>, tensor<2x!bias>) -> tensor<2x2x!i8>
  %6 = ref.fully_connected %i8, %u8, %b_i32 : (tensor<2x2x!i8>, tensor<2x2x!u8>, tensor<2xi32>) -> tensor<2x2xi32>
  %7 = ref.fully_connected %i16, %i8, %b_i64 : (tensor<2x2x!i16>, tensor<2x2x!i8>, tensor<2xi64>) -> tensor<2x2x!i16>
  %8 = ref.fully_connected %i16, %i16 : (tensor<2x2x!i16>, tensor<2x2x!i16>) -> tensor<2x2x!i16>
  return
}
