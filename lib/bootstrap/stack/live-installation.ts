import { LiveResources } from '../resources/live-resources.js';
import type { Installation } from './installation.js';

/** A stack's resources with the whole installation, for the code that plans and makes changes. */
export class LiveInstallation extends LiveResources<Installation> {}
