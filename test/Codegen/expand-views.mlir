// RUN: ref-opt %s --ref-expand-views --mlir-print-local-scope | FileCheck %s

!row = memref<5xf32, strided<[1], offset: ?>>

// CHECK-LABEL: @a_slice_gets_its_offset
// CHECK: %[[OFFSET:.*]] = affine.apply affine_map<()[s0] -> (s0 * 5)>()[%arg1]
// CHECK: memref.reinterpret_cast %{{.*}} to offset: [%[[OFFSET]]], sizes: [5], strides: [1]
func.func @a_slice_gets_its_offset(%x: memref<3x5xf32>, %i: index) -> !row {
  %row = memref.subview %x[%i, 0] [1, 5] [1, 1] : memref<3x5xf32> to !row
  return %row : !row
}

// CHECK-LABEL: @a_reshape_gets_its_strides
// CHECK: memref.reinterpret_cast %{{.*}} to offset: [0], sizes: [3, 5], strides: [5, 1]
func.func @a_reshape_gets_its_strides(%x: memref<15xf32>) -> memref<3x5xf32> {
  %rows = memref.expand_shape %x [[0, 1]] output_shape [3, 5] : memref<15xf32> into memref<3x5xf32>
  return %rows : memref<3x5xf32>
}

// The driver would have erased the unused op.
// CHECK-LABEL: @a_function_without_views_is_skipped
// CHECK-NEXT: arith.addi
func.func @a_function_without_views_is_skipped(%i: index) {
  %unused = arith.addi %i, %i : index
  return
}
