// RUN: ref-opt %s --ref-respell | FileCheck %s

// CHECK-LABEL: @index_ops_become_arith
// CHECK-NEXT: %[[TWO:.*]] = arith.constant 2 : index
// CHECK-NEXT: %[[N:.*]] = arith.index_castui %arg0 : i32 to index
// CHECK-NEXT: %[[HALF:.*]] = arith.divsi %[[N]], %[[TWO]]
// CHECK-NEXT: arith.cmpi ult, %[[HALF]], %[[N]]
func.func @index_ops_become_arith(%x: i32) -> i1 {
  %two = index.constant 2
  %n = index.castu %x : i32 to index
  %half = index.divs %n, %two
  %less = index.cmp ult(%half, %n)
  return %less : i1
}

// CHECK-LABEL: @pack_becomes_a_transpose
// CHECK-NOT: linalg.pack
// CHECK: linalg.transpose ins(%{{.*}} : tensor<3x2x5xf32>) {{.*}} permutation = [0, 2, 1]
// CHECK-NOT: linalg.pack
func.func @pack_becomes_a_transpose(%x: tensor<6x5xf32>, %into: tensor<3x5x2xf32>) -> tensor<3x5x2xf32> {
  %y = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %into : tensor<6x5xf32> -> tensor<3x5x2xf32>
  return %y : tensor<3x5x2xf32>
}

// A later pass refuses it by its own name.
// CHECK-LABEL: @an_op_without_a_twin_stays
// CHECK-NEXT: index.sizeof
func.func @an_op_without_a_twin_stays() -> index {
  %bits = index.sizeof
  return %bits : index
}
