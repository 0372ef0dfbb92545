static const OP::OpCodeProperty CoreOps_OpCodeProps[] = {
  {OC::Halve, "Halve", OCC::Unary, "unary", Attribute::ReadNone, 1, {{0x403}}, {{0x2}}},
  {OC::Stop, "Stop", OCC::Stop, "stop", Attribute::None, 0, {}, {}},
  {OC::Spare, "Spare", OCC::Reserved, "reserved", Attribute::None, 0, {}, {}},
};
static const OP::OpCodeProperty ExperimentalOps_OpCodeProps[] = {
  {OC::Blend, "Blend", OCC::Blend, "blend", Attribute::None, 2, {{0x200}, {0x40}}, {{0x0}, {0x0}}},
};
bool OP::IsDxilOpWave(OpCode C) { return op == 1 || (2147483648 <= op && op <= 2147483649); }
bool OP::IsDxilOpGradient(OpCode C) { return op == 0; }
void OP::GetMinShaderModelAndMask(OpCode C, bool bWithTranslation) {
  major = 6; minor = 0;
  mask = everything;
  if (op == 1) { mask = SFLAG(Pixel) | SFLAG(Mesh); return; }
  if (op == 2147483648) {
    if (bWithTranslation) { major = 6; minor = 0; } else { major = 6; minor = 10; }
    return;
  }
}
Function *OP::GetOpFunc(OpCode opCode, Type *pOverloadType) {
  switch (opCode) {
  case OpCode::Halve: A(pETy); A(pI32); A(pETy); break;
  case OpCode::Stop: A(pV); A(pI32); break;
  case OpCode::Blend: RRT(EXT(1)); A(pI32); A(EXT(0)); A(pI8); break;
  default: break;
  }
}
