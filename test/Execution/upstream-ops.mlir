!m = tensor<2x2xf32>

// The scores are [0, ln 3] and [0, 0], so the weights are [1/4, 3/4] and [1/2, 1/2].
// RUN: %each_way ref-runner %s --entry attention --input 2x1xf32=2,0 --input 2x1xf32=0,1.0986123 \
// RUN:   --input 2x2xf32=4,8,8,0 --expect 2x2xf32=7,2,6,4 --atol 1e-5
func.func @attention(%q: tensor<2x1xf32>, %k: tensor<2x1xf32>, %v: !m) -> !m {
  %scores = ref.batch_matmul %q, %k {transpose_rhs} : (tensor<2x1xf32>, tensor<2x1xf32>) -> !m
  %half = arith.constant dense<0.5> : !m
  %scaled = arith.mulf %scores, %half : !m
  %empty = tensor.empty() : !m
  %weights = linalg.softmax dimension(1) ins(%scaled : !m) outs(%empty : !m) -> !m
  %r = ref.batch_matmul %weights, %v : (!m, !m) -> !m
  return %r : !m
}

// Rows 2 and 0 of the table, squared as a matrix, then summed by row.
// RUN: %each_way ref-runner %s --entry embedding --input 2xi32=2,0 --expect 2xf32=73,17
func.func @embedding(%ids: tensor<2xi32>) -> tensor<2xf32> {
  %table = arith.constant dense<[[1., 2.], [3., 4.], [5., 6.]]> : tensor<3x2xf32>
  %empty = tensor.empty() : !m
  %rows = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
                          iterator_types = ["parallel", "parallel"]}
      ins(%ids : tensor<2xi32>) outs(%empty : !m) {
  ^bb0(%id: i32, %unused: f32):
    %row = arith.index_cast %id : i32 to index
    %column = linalg.index 1 : index
    %value = tensor.extract %table[%row, %column] : tensor<3x2xf32>
    linalg.yield %value : f32
  } -> !m
  %square = ref.batch_matmul %rows, %rows : (!m, !m) -> !m
  %zeros = arith.constant dense<0.> : tensor<2xf32>
  %sums = linalg.reduce { arith.addf } ins(%square : !m) outs(%zeros : tensor<2xf32>) dimensions = [1]
  return %sums : tensor<2xf32>
}

// RUN: %each_way ref-runner %s --entry move_quantized --input 2x2xui8=1,2,3,200 --expect 2x3xui8=1,3,2,2,200,200
!q = !quant.uniform<u8:f32, 0.5:128>
func.func @move_quantized(%x: tensor<2x2x!q>) -> tensor<2x3x!q> {
  %empty = tensor.empty() : tensor<2x2x!q>
  %t = linalg.transpose ins(%x : tensor<2x2x!q>) outs(%empty : tensor<2x2x!q>) permutation = [1, 0]
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x2x!q> into tensor<4x!q>
  %odd = tensor.extract_slice %flat[1] [2] [2] : tensor<4x!q> to tensor<2x!q>
  %column = tensor.expand_shape %odd [[0, 1]] output_shape [2, 1] : tensor<2x!q> into tensor<2x1x!q>
  %r = tensor.concat dim(1) %t, %column : (tensor<2x2x!q>, tensor<2x1x!q>) -> tensor<2x3x!q>
  return %r : tensor<2x3x!q>
}

// RUN: %each_way ref-runner %s --entry unsigned --input 2xui8=7,200 --expect 2xf32=7,200 --expect 2xui8=14,144
func.func @unsigned(%x: tensor<2xui8>) -> (tensor<2xf32>, tensor<2xui8>) {
  %bits = tensor.bitcast %x : tensor<2xui8> to tensor<2xi8>
  %real = arith.uitofp %bits : tensor<2xi8> to tensor<2xf32>
  %sum = arith.addi %bits, %bits : tensor<2xi8>
  %twice = tensor.bitcast %sum : tensor<2xi8> to tensor<2xui8>
  return %real, %twice : tensor<2xf32>, tensor<2xui8>
}

// RUN: %each_way ref-runner %s --entry pad_and_insert --input 2xf32=1,2 --input f32=9 --expect 5xf32=9,1,2,1,2
func.func @pad_and_insert(%x: tensor<2xf32>, %fill: f32) -> tensor<5xf32> {
  %padded = tensor.pad %x low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %fill : f32
  } : tensor<2xf32> to tensor<5xf32>
  %r = tensor.insert_slice %x into %padded[3] [2] [1] : tensor<2xf32> into tensor<5xf32>
  return %r : tensor<5xf32>
}

// 259 is a tie between bf16 neighbours.
// RUN: %each_way ref-runner %s --entry half_math --input 2xf32=259,16 --expect 2xbf16=520,32 --expect 2xf16=16.125,4
func.func @half_math(%x: tensor<2xf32>) -> (tensor<2xbf16>, tensor<2xf16>) {
  %narrow = arith.truncf %x : tensor<2xf32> to tensor<2xbf16>
  %twice = arith.addf %narrow, %narrow : tensor<2xbf16>
  %wide = arith.extf %narrow : tensor<2xbf16> to tensor<2xf32>
  %half = arith.truncf %wide : tensor<2xf32> to tensor<2xf16>
  %root = math.sqrt %half : tensor<2xf16>
  return %twice, %root : tensor<2xbf16>, tensor<2xf16>
}

// RUN: %each_way ref-runner %s --entry casts_in_a_body --input 5xf32=0.25,0.75,nan,inf,-99 \
// RUN:   --expect 5xf32=0,1,0,63.5,-64
func.func @casts_in_a_body(%x: tensor<5xf32>) -> tensor<5xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<5xf32>) {
  ^bb0(%real: f32):
    %rounded = func.call @round_trip(%real) : (f32) -> f32
    linalg.yield %rounded : f32
  } -> tensor<5xf32>
  return %r : tensor<5xf32>
}

func.func private @round_trip(%real: f32) -> f32 {
  %q = quant.qcast %real : f32 to !q
  %back = quant.dcast %q : !q to f32
  return %back : f32
}

// RUN: %each_way ref-runner %s --entry largest_index --input 3xi64=4,9,-20 --input i64=0 --expect i64=9
func.func @largest_index(%x: tensor<3xindex>, %start: tensor<index>) -> tensor<index> {
  %r = linalg.reduce { arith.maxsi } ins(%x : tensor<3xindex>) outs(%start : tensor<index>) dimensions = [0]
  return %r : tensor<index>
}

// RUN: %each_way ref-runner %s --entry infinities --input 4xf32=-inf,nan,0.5,7 --input 4xf32=0 --input 4xf32=1 \
// RUN:   --expect 4xi1=1,0,0,0 --expect 4xf32=0,nan,0.5,1
func.func @infinities(%x: tensor<4xf32>, %low: tensor<4xf32>, %high: tensor<4xf32>) -> (tensor<4xi1>, tensor<4xf32>) {
  %infinite = math.isinf %x : tensor<4xf32>
  %clamped = math.clampf %x to [%low, %high] : tensor<4xf32>
  return %infinite, %clamped : tensor<4xi1>, tensor<4xf32>
}

// Either axis of size 1 could be the one that goes.
// RUN: %each_way ref-runner %s --entry drop_unit_axis --input 2x2x2xf32=1,2,3,4,5,6,7,8 --expect 2x1xf32=5,7
func.func @drop_unit_axis(%x: tensor<2x2x2xf32>) -> tensor<2x1xf32> {
  %y = tensor.extract_slice %x[1, 0, 0] [1, 2, 1] [1, 1, 2] : tensor<2x2x2xf32> to tensor<2x1xf32>
  return %y : tensor<2x1xf32>
}

// Upstream would fold this to a constant of no known size.
// RUN: %each_way ref-runner %s --entry cancel --no-specialize --input 3xi32=1,2,3 --expect 3xi32=0
func.func @cancel(%x: tensor<?xi32>) -> tensor<?xi32> {
  %y = arith.xori %x, %x : tensor<?xi32>
  return %y : tensor<?xi32>
}

// The first axis of size 1 stays, also once the ? is known.
// RUN: %each_way ref-runner %s --entry keep_unit_axis --input 2x2x2x2xi32=0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15 \
// RUN:   --expect 1x2x2xi32=20,22,28,30 --expect 2x2x2x2xi32=20,22,2,3,28,30,6,7,8,9,10,11,12,13,14,15
func.func @keep_unit_axis(%x: tensor<2x2x2x?xi32>) -> (tensor<1x2x?xi32>, tensor<2x2x2x?xi32>) {
  %last = arith.constant 3 : index
  %n = tensor.dim %x, %last : tensor<2x2x2x?xi32>
  %part = tensor.extract_slice %x[1, 0, 1, 0] [1, 2, 1, %n] [1, 1, 1, 1] : tensor<2x2x2x?xi32> to tensor<1x2x?xi32>
  %twice = arith.addi %part, %part : tensor<1x2x?xi32>
  %y = tensor.insert_slice %twice into %x[0, 0, 0, 0] [1, 2, 1, %n] [1, 1, 1, 1] : tensor<1x2x?xi32> into tensor<2x2x2x?xi32>
  return %twice, %y : tensor<1x2x?xi32>, tensor<2x2x2x?xi32>
}

// Even under one condition for all elements, the two sides have the same sizes.
// RUN: %each_way ref-runner %s --entry choose --input i1=1 --input 2xi32=1 --input 2xi32=2 --expect 2xi32=1
// DEFINE: %{unequal} = not ref-runner %s --entry choose --input i1=1 --input 1xi32=1 --input 2xi32=2
// RUN: %{unequal} 2>&1 | grep "1 and 2"
// RUN: %{unequal} --reference 2>&1 | grep "1 and 2"
func.func @choose(%flag: i1, %x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %chosen = arith.select %flag, %x, %y : tensor<?xi32>
  return %chosen : tensor<?xi32>
}
