struct VSInput { float3 Position : POSITION; uint4 Joints : BLENDINDICES; float4 Weights : BLENDWEIGHT; };

cbuffer Skin : register(b0) { float4x4 worldViewProj; float4x4 bones[64]; }

float4 VSMain(VSInput input) : SV_POSITION {
    float4x4 skin = bones[input.Joints.x] * input.Weights.x + bones[input.Joints.y] * input.Weights.y
                  + bones[input.Joints.z] * input.Weights.z + bones[input.Joints.w] * input.Weights.w;
    return mul(worldViewProj, mul(skin, float4(input.Position, 1.0)));
}
