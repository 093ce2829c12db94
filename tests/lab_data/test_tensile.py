import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from formability.lab_data.tensile import compute_tensile_properties
from tests.cli.curves import generate_record, generate_swift_record


@given(
    st.floats(450, 1500),
    st.floats(0.07, 0.26),
    st.sampled_from([150, 1000, 20_000]),
    st.sampled_from([0, 0.1, 0.5]),
)
def test_properties_match_hardening_law(k, n, points, noise):
    expected = generate_record(k, n, points, noise)
    result = compute_tensile_properties(expected.stress, expected.strain)
    assert result.rp02_mpa == pytest.approx(expected.rp02, rel=0.015)
    assert result.uts_mpa == pytest.approx(expected.rm, abs=0.1 + 5 * noise)
    assert result.uniform_strain == pytest.approx(n, rel=0.1)  # necking begins at ε = n
    assert result.n_value == pytest.approx(n, abs=0.006)
    assert result.elongation_pct == pytest.approx(expected.elongation_pct, abs=0.5)
    assert result.reh_mpa is None


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize(("n", "upper"), [(0.2, 1.03), (0.2, 1.15), (0.12, 1.2)])
def test_a_yield_point_gives_upper_and_lower_yield(n, upper, noise):
    expected = generate_record(n=n, upper_yield=upper, noise_mpa=noise)
    result = compute_tensile_properties(expected.stress, expected.strain)
    assert result.yield_mpa == result.reh_mpa == pytest.approx(upper * expected.rp02, rel=0.005)
    assert result.rel_mpa == pytest.approx(expected.rp02, rel=0.005)
    assert result.uts_mpa == pytest.approx(expected.rm, rel=0.005)  # also where ReH is above it
    assert result.n_value == pytest.approx(n, abs=0.006)


def test_a_pause_in_the_test_is_no_yield_point():
    expected = generate_record()
    index = np.argmax(expected.strain > 0.008)
    dip = expected.stress[index] - 12 * np.sin(np.linspace(0.1, 3, 40))
    result = compute_tensile_properties(
        np.insert(expected.stress, index, dip),
        np.insert(expected.strain, index, [expected.strain[index]] * 40),
    )
    assert result.reh_mpa is None


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("afterwards", [np.nan, 0.0, -0.13, 0.6, "held"])
@pytest.mark.parametrize("removed_at", [0.03, 0.19])
def test_early_extensometer_removal_gives_no_ductility(removed_at, afterwards, noise):
    expected = generate_record(noise_mpa=noise)
    strain = np.where(
        expected.strain < removed_at, expected.strain, removed_at if afterwards == "held" else afterwards
    )
    result = compute_tensile_properties(expected.stress, strain)
    assert result.uniform_strain is None and result.elongation_pct is None
    assert "before maximum force" in result.remarks[0]
    assert (result.rp02_mpa, result.uts_mpa) == pytest.approx((expected.rp02, expected.rm), rel=0.01)


def test_an_extensometer_removed_in_necking_gives_uniform_strain_only():
    expected = generate_record()
    result = compute_tensile_properties(
        expected.stress, np.where(expected.strain < 0.27, expected.strain, np.nan)
    )
    assert result.ag == pytest.approx(expected.ag, abs=0.005)
    assert result.elongation_pct is None


@pytest.mark.parametrize("unloaded", [False, True])
def test_a_test_stopped_early_has_no_tensile_strength(unloaded):
    expected = generate_record()
    stress, strain = expected.stress[expected.strain < 0.08], expected.strain[expected.strain < 0.08]
    if unloaded:
        down = np.linspace(stress[-1], 0, 200)
        stress, strain = np.append(stress, down), np.append(strain, strain[-1] - down[::-1] / 205_000)
    result = compute_tensile_properties(stress, strain)
    assert result.uts_mpa is None and result.uniform_strain is None


def test_a_break_before_necking_is_reported_with_its_values():
    expected = generate_record()
    early = expected.strain < 0.08
    result = compute_tensile_properties(
        np.append(expected.stress[early], 0), np.append(expected.strain[early], 0.08)
    )
    assert result.uts_mpa == expected.stress[early].max()
    assert "before necking" in result.remarks[0]


@pytest.mark.parametrize("fault", ["percent", "crosshead"])
def test_invalid_strain_channel_gives_only_tensile_strength(fault):
    expected = generate_record()
    strain = 100 * expected.strain if fault == "percent" else expected.strain + expected.stress / 15_000
    result = compute_tensile_properties(expected.stress, strain)
    assert result.rp02_mpa is None and result.uniform_strain is None
    assert result.uts_mpa == pytest.approx(expected.rm, rel=0.001)


@given(
    st.floats(450, 1500),
    st.floats(0.002, 0.03),
    st.floats(0.12, 0.26),
    st.floats(0.6, 2.6),
    st.sampled_from([0, 0.3]),
)
def test_swift_law_and_r_value_are_recovered_as_a_material(k, prestrain, n, r_value, noise):
    stress, strain, width_strain = generate_swift_record(k, prestrain, n, r_value, noise_mpa=noise)
    material = compute_tensile_properties(stress, strain, width_strain=width_strain + 0.002).material
    assert material.r_value == pytest.approx(r_value, rel=0.01)
    assert material.strength_coefficient_mpa == pytest.approx(k, rel=0.015)
    assert material.prestrain == pytest.approx(prestrain, abs=0.001 + 0.01 * noise)
    assert material.hardening_exponent == pytest.approx(n, abs=0.004 + 0.02 * noise)


def test_swift_fit_of_saturating_hardening_necks_no_later_than_the_specimen():
    plastic = np.concatenate([np.zeros(50), np.linspace(0, 0.3, 1000)])
    true_stress = (900 - 500 * np.exp(-20 * plastic)) * np.minimum(np.arange(1050) / 50, 1)
    strain = np.expm1(plastic + true_stress / 205_000)
    result = compute_tensile_properties(true_stress / (1 + strain), strain)
    assert result.swift.hardening_exponent - result.swift.prestrain <= result.uniform_strain + 1e-9


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("afterwards", [0.0, np.nan, -1.0, 0.3, "held", "ramp"])
@pytest.mark.parametrize(("lifted_at", "expected"), [(0.015, None), (0.08, 1.8), (0.15, 1.8), (0.28, 1.8)])
def test_r_value_uses_the_width_until_its_gauge_lifts(lifted_at, expected, afterwards, sign):
    stress, strain, width_strain = generate_swift_record(noise_mpa=0.3)
    index = np.argmax(strain > lifted_at)
    ramp = np.maximum(1 - np.arange(len(strain) - index) / 30, 0)
    tails = {"held": width_strain[index], "ramp": width_strain[index] * ramp}
    width_strain[index:] = tails.get(afterwards, afterwards)
    result = compute_tensile_properties(stress, strain, width_strain=sign * width_strain)
    assert result.r_value == (expected and pytest.approx(expected, rel=0.01))
    assert (result.r_range or (0, 0))[1] <= lifted_at


@given(st.floats(0.08, 0.26), st.integers(12, 40), st.booleans(), st.booleans())
def test_thinned_curve_gives_each_property_correctly_or_not_at_all(n, count, is_even_in_strain, has_break):
    stress, strain, width_strain = generate_swift_record(n=n)
    expected = compute_tensile_properties(stress, strain, width_strain=width_strain)
    indices = np.linspace(0, len(strain) - 1, count).astype(int)
    if is_even_in_strain:
        indices = np.searchsorted(strain, np.linspace(0, strain[-1], count))
    stress, strain, width_strain = stress[indices], strain[indices], width_strain[indices]
    if has_break:
        stress, strain, width_strain = (np.append(each, 0) for each in (stress, strain, width_strain))
    result = compute_tensile_properties(stress, strain, width_strain=width_strain)
    assert result.uts_mpa == pytest.approx(expected.uts_mpa, rel=0.005)
    tolerances = {"yield_mpa": 0.03, "n_value": 0.05, "r_value": 0.01, "ag": 0.1, "elongation_pct": 0.1}
    for name, tolerance in tolerances.items():
        assert getattr(result, name) in (None, pytest.approx(getattr(expected, name), rel=tolerance)), name
