// Small code sums floats in the order that fast code does.

// RUN: ref-runner %s --output %t.npy
// RUN: ref-runner %s --optimize size --expect %t.npy --atol 0 --rtol 0

func.func @main(%x: tensor<1x999xf32>, %w: tensor<999x3xf32>, %v: tensor<40x999xf32>, %u: tensor<3x40xf32>) -> tensor<1x40xf32> {
  %narrow = ref.batch_matmul %x, %w : (tensor<1x999xf32>, tensor<999x3xf32>) -> tensor<1x3xf32>
  %spread = ref.batch_matmul %narrow, %u : (tensor<1x3xf32>, tensor<3x40xf32>) -> tensor<1x40xf32>
  %along = ref.batch_matmul %x, %v {transpose_rhs} : (tensor<1x999xf32>, tensor<40x999xf32>) -> tensor<1x40xf32>
  %both = arith.addf %spread, %along : tensor<1x40xf32>
  %start = tensor.collapse_shape %both [[0, 1]] : tensor<1x40xf32> into tensor<40xf32>
  %sums = linalg.reduce {arith.addf} ins(%v : tensor<40x999xf32>) outs(%start : tensor<40xf32>) dimensions = [1]
  %y = tensor.expand_shape %sums [[0, 1]] output_shape [1, 40] : tensor<40xf32> into tensor<1x40xf32>
  return %y : tensor<1x40xf32>
}
