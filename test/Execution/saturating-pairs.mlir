// vpmaddubsw adds two products in 16 bits. The columns have pairs just within
// that, just past it, and at the far ends; the last pair is in a short group.

// REQUIRES: x86_64-host
// RUN: ref-runner %s --cpu nehalem --entry main --input 1x6xui8=255,255,255,255,255,255 \
// RUN:   --expect 1x4xi32=0,32895,-195840,194310

!x = tensor<1x6x!quant.uniform<u8:f32, 1.0>>
!w = tensor<4x6x!quant.uniform<i8:f32, 1.0>>

func.func @main(%x: !x) -> tensor<1x4xi32> {
  %bits = arith.constant dense<[[64, 64, -64, -64, 127, -127],
                                [64, 65, -64, -65, 65, 64],
                                [-128, -128, -128, -128, -128, -128],
                                [127, 127, 127, 127, 127, 127]]> : tensor<4x6xi8>
  %w = quant.scast %bits : tensor<4x6xi8> to !w
  %y = ref.batch_matmul %x, %w {transpose_rhs, ref.schedule = {dot = "pmaddubsw"}} : (!x, !w) -> tensor<1x4xi32>
  return %y : tensor<1x4xi32>
}

// With paired groups, a sum of 16 bits takes two pairs. The first four columns
// are just within that, and the next four, another vector, are past it: by one
// either way, by far, and beside a pair of the other sign.
// RUN: ref-runner %s --cpu nehalem --entry paired --input 1x8xui8=255,255,255,255,255,255,255,255 \
// RUN:   --expect 1x8xi32=65280,-65280,0,32640,32895,-32895,259080,-510

!long_x = tensor<1x8x!quant.uniform<u8:f32, 1.0>>
!long_w = tensor<8x8x!quant.uniform<i8:f32, 1.0>>

func.func @paired(%x: !long_x) -> tensor<1x8xi32> {
  %bits = arith.constant dense<[[32, 32, 32, 32, 32, 32, 32, 32],
                                [-32, -32, -32, -32, -32, -32, -32, -32],
                                [127, 1, 0, 0, -128, 0, 0, 0],
                                [0, 0, 127, 0, 0, 0, 0, 1],
                                [32, 32, 0, 0, 32, 33, 0, 0],
                                [0, 0, -32, -32, 0, 0, -33, -32],
                                [127, 127, 127, 127, 127, 127, 127, 127],
                                [127, -128, 0, 0, 127, -128, 0, 0]]> : tensor<8x8xi8>
  %w = quant.scast %bits : tensor<8x8xi8> to !long_w
  %y = ref.batch_matmul %x, %w {transpose_rhs, ref.schedule = {dot = "pmaddubsw", paired_groups = true, columns = 8}}
      : (!long_x, !long_w) -> tensor<1x8xi32>
  return %y : tensor<1x8xi32>
}
