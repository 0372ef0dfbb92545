Texture2D<float4> albedo : register(t0);
SamplerState bilinear : register(s0);

cbuffer Material : register(b0) { float4 tint; }

float4 main(float4 position : SV_Position, float2 uv : TEXCOORD) : SV_Target {
    float4 colour = albedo.Sample(bilinear, uv);
    if (colour.a < 0.5) discard;
#ifdef ADD
    return colour + tint;
#else
    return colour * tint;
#endif
}
