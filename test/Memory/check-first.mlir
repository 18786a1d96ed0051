// RUN: ref-opt %s --ref-check-first | FileCheck %s

func.func private @ref.check(i1)

// CHECK-LABEL: @checks_keep_their_order
// CHECK-NEXT: call @ref.check(%arg1)
// CHECK-NEXT: tensor.extract
// CHECK-NEXT: call @ref.check
// CHECK-NEXT: math.exp
func.func @checks_keep_their_order(%x: tensor<4xf32>, %holds: i1, %flag: tensor<i1>) -> tensor<4xf32> {
  %heavy = math.exp %x : tensor<4xf32>
  %read = tensor.extract %flag[] : tensor<i1>
  call @ref.check(%holds) : (i1) -> ()
  call @ref.check(%read) : (i1) -> ()
  return %heavy : tensor<4xf32>
}
