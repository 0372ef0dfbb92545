const OP::OpCodeProperty OP::m_OpCodeProps[(unsigned)OP::OpCode::NumOpCodes] = {
  { OC::Halve, "Halve", OCC::Unary, "unary", false, true, true, false, false, false, false, false, false, Attribute::ReadNone, },
  { OC::Stop, "Stop", OCC::Stop, "stop", true, false, false, false, false, false, false, false, false, Attribute::None, },
};
