module lighting;

public interface IFalloff
{
    float at(float distance);
}

public struct InverseSquare : IFalloff
{
    public float radius;

    public float at(float distance)
    {
        let ratio = distance / radius;
        return 1.0 / (1.0 + ratio * ratio);
    }
}

public float lambert<F : IFalloff>(F falloff, float3 normal, float3 toLight)
{
    return max(dot(normal, normalize(toLight)), 0.0) * falloff.at(length(toLight));
}
