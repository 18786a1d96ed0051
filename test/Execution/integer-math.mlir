// RUN: %each_way ref-runner %s --entry powers --input 9xi64=3,-2,0,1,-1,-1,5,3,2 --input 9xi64=39,3,0,-7,-7,-8,-1,2,64 \
// RUN:   --expect 9xi64=4052555153018976267,-8,1,1,-1,1,0,9,0 --expect 9xi8=11,-8,1,1,-1,1,0,9,0 \
// RUN:   --expect 9xi64=4052555153018976267,-8,1,1,-1,1,0,9,0 --expect 9xi64=27,-8,0,1,-1,-1,125,27,8
func.func @powers(%x: tensor<9xi64>, %n: tensor<9xi64>) -> (tensor<9xi64>, tensor<9xi8>, tensor<9xi64>, tensor<9xi64>) {
  %wide = math.ipowi %x, %n : tensor<9xi64>
  %x8 = arith.trunci %x : tensor<9xi64> to tensor<9xi8>
  %n8 = arith.trunci %n : tensor<9xi64> to tensor<9xi8>
  %narrow = math.ipowi %x8, %n8 : tensor<9xi8>
  %xi = arith.index_cast %x : tensor<9xi64> to tensor<9xindex>
  %ni = arith.index_cast %n : tensor<9xi64> to tensor<9xindex>
  %index = math.ipowi %xi, %ni : tensor<9xindex>
  %cast = arith.index_cast %index : tensor<9xindex> to tensor<9xi64>
  %three = arith.constant dense<3> : tensor<9xi64>
  %cube = math.ipowi %x, %three : tensor<9xi64>
  return %wide, %narrow, %cast, %cube : tensor<9xi64>, tensor<9xi8>, tensor<9xi64>, tensor<9xi64>
}

// RUN: %each_way ref-runner %s --entry scalar_power --input i32=0 --input i32=-1 --expect i32=0
func.func @scalar_power(%x: i32, %n: i32) -> i32 {
  %y = math.ipowi %x, %n : i32
  return %y : i32
}

// RUN: %each_way ref-runner %s --entry bits --input 3xi16=0,-12,40 --expect 3xi16=0,12,40 \
// RUN:   --expect 3xi16=16,0,10 --expect 3xi16=16,2,3 --expect 3xi16=0,13,2
func.func @bits(%x: tensor<3xi16>) -> (tensor<3xi16>, tensor<3xi16>, tensor<3xi16>, tensor<3xi16>) {
  %size = math.absi %x : tensor<3xi16>
  %leading = math.ctlz %x : tensor<3xi16>
  %trailing = math.cttz %x : tensor<3xi16>
  %ones = math.ctpop %x : tensor<3xi16>
  return %size, %leading, %trailing, %ones : tensor<3xi16>, tensor<3xi16>, tensor<3xi16>, tensor<3xi16>
}
