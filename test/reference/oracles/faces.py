"""Reference values for face stimuli and PSE tests, with the inputs that they are for. Usage: OUTPUT_JSON"""

import json
import sys

import cv2
import numpy as np
from scipy import ndimage, optimize, stats
from skimage import transform

random = np.random.default_rng(6)
WIDTH, HEIGHT = 37, 46


def listed(values, digits=3):
    return np.round(np.asarray(values, dtype=float), digits).ravel().tolist()


def create_image(centre, sd):
    noise = ndimage.gaussian_filter(random.normal(size=(HEIGHT, WIDTH, 3)), (1.5, 1.5, 0))
    return np.clip(centre + sd * noise / noise.std(), 0, 255).round().astype(np.uint8)


rgb_images = [create_image(110, 20), create_image(140, 30), create_image(125, 12)]
greys = [cv2.cvtColor(array, cv2.COLOR_RGB2GRAY) for array in rgb_images]
spectra = [np.fft.fft2(array) for array in greys]
amplitude = np.mean(np.abs(spectra), axis=0)

# A quarter of the way from the first face to the second, on the triangles of the shape halfway.
first = np.array([[12, 18], [25, 18.5], [18, 26], [13, 33], [24, 34]], dtype=float)
second = first + random.uniform(-2.5, 2.5, first.shape).round(2)
xs, ys = ([-length / 20, length / 2, 1.05 * length] for length in (WIDTH, HEIGHT))
border = [[x, y] for column, x in enumerate(xs) for row, y in enumerate(ys) if (column, row) != (1, 1)]
halfway, shape = (np.vstack([(1 - share) * first + share * second, border]) - 0.5 for share in (0.5, 0.25))
triangles = transform.PiecewiseAffineTransform.from_estimate(halfway, halfway)._tesselation.simplices
morph = np.zeros((HEIGHT, WIDTH, 3))
cells = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1).reshape(-1, 2)
for image, points, weight in [(rgb_images[0], first, 0.75), (rgb_images[1], second, 0.25)]:
    warped = np.zeros_like(morph)
    for corners in triangles:
        affine = transform.AffineTransform.from_estimate(shape[corners], (np.vstack([points, border]) - 0.5)[corners])
        unit = transform.AffineTransform.from_estimate(shape[corners], np.array([[0, 0], [1, 0], [0, 1]]))(cells)
        inside = ((unit >= -1e-9).all(axis=1) & (unit.sum(axis=1) <= 1 + 1e-9)).reshape(HEIGHT, WIDTH)
        warped[inside] = transform.warp(image.astype(float), affine, order=1, mode="edge")[inside]
    morph += weight * warped

humans, runs, margin = random.normal(40, 7, 24).round(2), np.array([51.2, 55.9, 49.4]), 18
n, sd = len(humans), humans.std(ddof=1)
z = (runs.mean() - humans.mean()) / sd
t = z / np.sqrt((n + 1) / n)
shift_at = lambda chance: optimize.brentq(lambda shift: stats.nct.cdf(z * np.sqrt(n), n - 1, shift) - chance, 0, 20)
one_sided = [
    stats.ttest_ind(runs + margin, humans, equal_var=False, alternative="greater"),
    stats.ttest_ind(runs - margin, humans, equal_var=False, alternative="less"),
]
paper = stats.ttest_1samp(humans, runs.mean())

levels = np.linspace(0, 100, 21)
probabilities = np.round(1 / (1 + np.exp(-0.002 * (levels - 35) * np.abs(levels - 35) - 0.03 * (levels - 40))), 6)
loss = lambda at: -np.sum(probabilities * stats.logistic.logcdf(at[1] * (levels - at[0])) + (1 - probabilities) * stats.logistic.logsf(at[1] * (levels - at[0])))
fitted = optimize.minimize(loss, [50, 0.1], method="Nelder-Mead", options={"xatol": 1e-9, "fatol": 1e-14}).x

values = {
    "width": WIDTH,
    "height": HEIGHT,
    "pictures": [array.ravel().tolist() for array in rgb_images],
    "greys": [array.ravel().tolist() for array in greys],
    "spectrum": listed(np.stack([spectra[0].real, spectra[0].imag], axis=-1)[:3]),
    "spectrumMatched": listed(np.fft.ifft2(amplitude * np.exp(1j * np.angle(spectra[0]))).real, 1),
    "blurred": listed(ndimage.gaussian_filter(greys[1].astype(float), 2.5, mode="nearest"), 1),
    "morph": {"points": [first.tolist(), second.tolist()], "pixels": listed(morph, 1)},
    "tests": {
        "people": humans.tolist(),
        "runs": runs.tolist(),
        "margin": margin,
        "singleCase": {"t": t, "p": 2 * stats.t.sf(abs(t), n - 1), "z": z, "below": stats.t.cdf(t, n - 1)},
        "zInterval": [shift_at(0.975) / np.sqrt(n), shift_at(0.025) / np.sqrt(n)],
        "equivalenceP": max(test.pvalue for test in one_sided),
        "paper": {"t": paper.statistic, "p": paper.pvalue},
    },
    "network": {"levels": levels.tolist(), "probabilities": probabilities.tolist(), "pse": fitted[0], "slope": fitted[1]},
}
with open(sys.argv[1], "w") as output:
    json.dump(values, output, separators=(",", ":"))
