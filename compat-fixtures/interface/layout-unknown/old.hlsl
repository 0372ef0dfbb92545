// dxc -T ps_6_0 -Qstrip_reflect
cbuffer Light : register(b0) { float range; float power; }

float main() : SV_Target { return power / range; }
