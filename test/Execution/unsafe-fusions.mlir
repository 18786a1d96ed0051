// Pairs of ops that upstream's elementwise fusion would get wrong.

#same = affine_map<(i, j) -> (i, j)>

// Overlapping windows read a sum twice, which must not add to it twice.
// RUN: %each_way ref-runner %s --entry windows_of_update --input 3xi32=1,2,3 --input 3xi32=10,20,30 \
// RUN:   --expect 2x2xi32=11,22,22,33
func.func @windows_of_update(%x: tensor<3xi32>, %start: tensor<3xi32>) -> tensor<2x2xi32> {
  %sums = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<3xi32>) outs(%start : tensor<3xi32>) {
  ^bb0(%term: i32, %before: i32):
    %after = arith.addi %before, %term : i32
    linalg.yield %after : i32
  } -> tensor<3xi32>
  %empty = tensor.empty() : tensor<2x2xi32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%sums : tensor<3xi32>) outs(%empty : tensor<2x2xi32>) {
  ^bb0(%sum: i32, %unused: i32):
    linalg.yield %sum : i32
  } -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}

// With the window held at 0, the index is a loop of 2 on an axis of 3.
// RUN: %each_way ref-runner %s --entry first_window --input 2x3xi32=1,2,3,4,5,6 --expect 2x2xi32=1,2,4,5
func.func @first_window(%x: tensor<2x3xi32>) -> tensor<2x2xi32> {
  %room = tensor.empty() : tensor<2x1x2xi32>
  %windows = linalg.generic {indexing_maps = [affine_map<(i, w, j) -> (i, w * 2 + j)>, affine_map<(i, w, j) -> (i, w, j)>],
                             iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x : tensor<2x3xi32>) outs(%room : tensor<2x1x2xi32>) {
  ^bb0(%element: i32, %unused: i32):
    linalg.yield %element : i32
  } -> tensor<2x1x2xi32>
  %empty = tensor.empty() : tensor<2x2xi32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 0, j)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%windows : tensor<2x1x2xi32>) outs(%empty : tensor<2x2xi32>) {
  ^bb0(%element: i32, %unused: i32):
    linalg.yield %element : i32
  } -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}
