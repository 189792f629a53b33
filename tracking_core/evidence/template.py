"""A template on the 3D body, registered against the pictures."""

from dataclasses import dataclass

from ..arrays import Floats, Ints
from ..body.model import Posed
from ..sensing.pictures import Pictures
from ..templates.misfit import as_residuals, pixel_misfit
from ..templates.samples import Placed, Template
from .interface import Derivatives, Residuals, Shared, camera_key
from .skin import soft_body, square_root


@dataclass(frozen=True)
class Registration:
    """The pixel likelihood of `templates.misfit` in one view. The camera and the body's shape are held."""

    view: int
    template: Template
    pictures: Pictures
    weight: float  # of one clear sample, in independent readings

    span = 1

    def mean_misfit(self, posed: Posed, frames: Ints, shared: Shared) -> Floats:
        """(N,): for each sample that is seen. It compares poses that show different sides of the template."""
        _, weights, costs, _ = self._misfit(posed, frames, shared)
        misfits: Floats = costs / (weights.sum(1) + 1e-6)
        return misfits

    def residuals(self, posed: Posed, frames: Ints, shared: Shared, derivatives: Derivatives) -> Residuals:
        camera, template = shared[camera_key(self.view)], self.template
        placed, weights, costs, moments = self._misfit(posed, frames, shared)
        costs += 0.15 * self.weight * template.reliability.sum()  # as if a third were hidden, to stay above 0
        if not derivatives:
            return Residuals(costs, weights[:, :0])
        values, roots = as_residuals(moments)
        directions = roots @ camera.project_with_jacobian(placed.points, frames)[1].astype(roots.dtype)
        bones, points = template.bones[placed.samples].repeat(2), placed.points.repeat(2, 1)
        rows = posed.jacobian(bones, points, directions.reshape(points.shape))[..., : posed.linkage.dof + 1]
        rows[..., -1] = values.reshape(len(costs), -1)
        rows = square_root(rows.swapaxes(1, 2) @ rows)
        return Residuals(costs, rows[..., -1], rows[..., :-1])

    def _misfit(self, posed: Posed, frames: Ints, shared: Shared) -> tuple[Placed, Floats, Floats, Floats]:
        """The samples, their weights, and what `pixel_misfit` gives."""
        template = self.template
        placed = template.placed(soft_body(posed, shared), shared[camera_key(self.view)], frames)
        tones, weights = template.tones[placed.samples], placed.clarity * template.reliability[placed.samples]
        weights = self.weight * weights
        return placed, weights, *pixel_misfit(self.pictures, frames, placed.pixels, tones, template.sigmas, weights)
