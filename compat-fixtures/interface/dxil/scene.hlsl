// scene.dxil: dxc -T ps_6_0
// scene-NAME.dxil: the same with -D NAME in upper case. RENAMED also has -E shade.
// scene-stripped.dxil: with -Qstrip_reflect.

struct Light {
#ifdef REORDERED
    float power; float3 colour;
#else
    float3 colour; float power;
#endif
    uint flags[2];
};

struct Particle {
    float3 position;
#ifdef WIDENED
    double mass;
#else
    float mass;
#endif
};

#ifdef RENAMED
#define main shade
#define lights lamps
#define albedo diffuse
#endif

cbuffer Scene : register(b1, space2) {
#ifdef TRANSPOSED
    row_major
#endif
    float4x4 view;
    Light lights[3];
}

#ifdef MOVED
Texture2D<float4> albedo : register(t5);
#else
Texture2D<float4> albedo : register(t0);
#endif
StructuredBuffer<Particle> particles : register(t1);
Texture2D<float> shadows[] : register(t0, space1);
SamplerState bilinear : register(s0);
SamplerComparisonState nearer : register(s1);

struct Input {
    float4 position : SV_Position;
#ifdef REPACKED
    nointerpolation uint index : INDEX; float2 uv : TEXCOORD1;
#else
    float2 uv : TEXCOORD1; nointerpolation uint index : INDEX;
#endif
};

float4 main(Input input) : SV_Target {
    Light light = lights[input.index];
    float4 colour = albedo.Sample(bilinear, input.uv) * mul(view, input.position);
#ifndef UNSHADOWED
    colour *= shadows[input.index].SampleCmp(nearer, input.uv, 0.5);
#endif
    return colour * light.power * (float) particles[input.index].mass;
}
