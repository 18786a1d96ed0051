// A two-layer network that reads seven-segment displays.
//
//    aaa      Each row of the input holds the brightness, from 0 to 1, of the
//   f   b     segments a to g. The result is the digit that each row shows.
//    ggg
//   e   c     The first layer has one unit for each digit, which gives 1 for
//    ddd      exactly that digit's segments and 0 for any other digit's. The
//             second layer weighs each unit by its digit.

func.func @main(%segments: tensor<?x7xf32> {ref.name = "segments"})
    -> (tensor<?x1xf32> {ref.name = "digit"}) {
  %shapes = arith.constant dense<[
    //  a    b    c    d    e    f    g
    [ 1.0, 1.0, 1.0, 1.0, 1.0, 1.0,-1.0],
    [-1.0, 1.0, 1.0,-1.0,-1.0,-1.0,-1.0],
    [ 1.0, 1.0,-1.0, 1.0, 1.0,-1.0, 1.0],
    [ 1.0, 1.0, 1.0, 1.0,-1.0,-1.0, 1.0],
    [-1.0, 1.0, 1.0,-1.0,-1.0, 1.0, 1.0],
    [ 1.0,-1.0, 1.0, 1.0,-1.0, 1.0, 1.0],
    [ 1.0,-1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [ 1.0, 1.0, 1.0,-1.0,-1.0,-1.0,-1.0],
    [ 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0],
    [ 1.0, 1.0, 1.0, 1.0,-1.0, 1.0, 1.0]]> : tensor<10x7xf32>
  // One less the number of lit segments.
  %bias = arith.constant dense<[
    -5.0, -1.0, -4.0, -4.0, -3.0, -4.0, -5.0, -2.0, -6.0, -5.0]> : tensor<10xf32>
  %digits = arith.constant dense<[[
    0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]]> : tensor<1x10xf32>

  %matches = ref.fully_connected %segments, %shapes, %bias
      {transpose_weights, activation = #ref.activation<relu>}
      : (tensor<?x7xf32>, tensor<10x7xf32>, tensor<10xf32>) -> tensor<?x10xf32>
  %digit = ref.fully_connected %matches, %digits {transpose_weights}
      : (tensor<?x10xf32>, tensor<1x10xf32>) -> tensor<?x1xf32>
  return %digit : tensor<?x1xf32>
}
