// What a linalg op's results start from survives wherever the op does not write.

#rows = affine_map<(i, j) -> (i, j)>

// RUN: %each_way ref-runner %s --entry sum_into_column --input 2x3xf32=1,2,3,4,5,6 --expect 2x2xf32=16,10,25,10
func.func @sum_into_column(%x: tensor<2x3xf32>) -> tensor<2x2xf32> {
  %ten = arith.constant 10.0 : f32
  %empty = tensor.empty() : tensor<2x2xf32>
  %tens = linalg.fill ins(%ten : f32) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  %r = linalg.generic {indexing_maps = [#rows, affine_map<(i, j) -> (i, 0)>], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x3xf32>) outs(%tens : tensor<2x2xf32>) {
  ^bb0(%term: f32, %sum: f32):
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// RUN: %each_way ref-runner %s --entry no_terms --input 2x0xf32=0 --input 0x2xf32=0 --input 2x2xf32=1,-2,3,-4 --expect 2x2xf32=1,2,3,4
// RUN: ref-runner %s --entry no_terms --no-specialize --input 2x0xf32=0 --input 0x2xf32=0 --input 2x2xf32=1,-2,3,-4 --expect 2x2xf32=1,2,3,4
func.func @no_terms(%a: tensor<2x?xf32>, %b: tensor<?x2xf32>, %start: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %sums = linalg.matmul ins(%a, %b : tensor<2x?xf32>, tensor<?x2xf32>) outs(%start : tensor<2x2xf32>) -> tensor<2x2xf32>
  %r = math.absf %sums : tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}

// The second result is a sum of its own, not an epilogue of the first.
// RUN: %each_way ref-runner %s --entry product_and_largest --input 2x2xf32=1,2,3,4 --input 2x2xf32=5,6,-7,8 \
// RUN:   --expect 2x2xf32=-9,22,-13,50 --expect 2x2xf32=5,16,15,32
!m = tensor<2x2xf32>
#result = affine_map<(m, n, k) -> (m, n)>
func.func @product_and_largest(%a: !m, %b: !m) -> (!m, !m) {
  %zeros = arith.constant dense<0.0> : !m
  %r:2 = linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, #result, #result],
                         iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : !m, !m) outs(%zeros, %zeros : !m, !m) {
  ^bb0(%x: f32, %y: f32, %sum: f32, %largest: f32):
    %term = arith.mulf %x, %y : f32
    %next = arith.addf %sum, %term : f32
    %larger = arith.maximumf %largest, %term : f32
    linalg.yield %next, %larger : f32, f32
  } -> (!m, !m)
  return %r#0, %r#1 : !m, !m
}

// A loop of one step covers an axis whose ? is 1.
// RUN: %each_way ref-runner %s --entry overwrite_one --input 1xf32=3 --input 1xf32=5 --expect 1xf32=3
func.func @overwrite_one(%x: tensor<1xf32>, %start: tensor<?xf32>) -> tensor<?xf32> {
  %y = linalg.copy ins(%x : tensor<1xf32>) outs(%start : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// The largest of anything and 127 folds, and the body then reads nothing.
// RUN: %each_way ref-runner %s --entry read_folds_away --input 3xi8=1,2,3 --expect 3xi8=1,2,127
func.func @read_folds_away(%start: tensor<3xi8>) -> tensor<3xi8> {
  %most = arith.constant dense<127> : tensor<i8>
  %r = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> (2)>], iterator_types = []}
      ins(%most : tensor<i8>) outs(%start : tensor<3xi8>) {
  ^bb0(%in: i8, %old: i8):
    %new = arith.maxsi %old, %in : i8
    linalg.yield %new : i8
  } -> tensor<3xi8>
  return %r : tensor<3xi8>
}
