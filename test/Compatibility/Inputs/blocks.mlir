// Frozen: see docs/compatibility.md.

!w = !quant.uniform<i4:f32:{0:1, 1:8}, {{0.5, 0.25:-1}, {2.0:3, 1.0}}>
!v = !quant.uniform<i8:f32:{0:2, 1:1}, {{0.5, 4.0:100}}>

func.func @main(%x: tensor<1x16xf32>, %v: tensor<2x2x!v>) -> (tensor<1x2xf32>, tensor<1x2xf32>) {
  %bits = arith.constant dense<[[-8, 7, 1, 2, 3, 4, 5, 6, -1, 0, 1, 2, 3, 4, 5, 6],
                                [3, 3, 3, 3, 3, 3, 3, -8, 1, 1, 1, 1, 1, 1, 1, -2]]> : tensor<2x16xi4>
  %w = quant.scast %bits : tensor<2x16xi4> to tensor<2x16x!w>
  %y = ref.fully_connected %x, %w {transpose_weights} : (tensor<1x16xf32>, tensor<2x16x!w>) -> tensor<1x2xf32>
  %z = ref.batch_matmul %y, %v : (tensor<1x2xf32>, tensor<2x2x!v>) -> tensor<1x2xf32>
  return %y, %z : tensor<1x2xf32>, tensor<1x2xf32>
}
