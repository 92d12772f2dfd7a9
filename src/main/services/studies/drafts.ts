// The unsubmitted values of the study forms, which the project saves as settings.
import type { Project } from '../../project/project.ts';
import { loadSetting, saveSetting } from '../../project/repositories/settings.ts';
import {
  isRecipeName,
  mapRecipes,
  parseStudy,
  getRecipe,
  type RecipeName,
  type StudyOf,
} from '../../recipes/registry.ts';
import { loadSavedStudies } from './saved-studies.ts';

const SELECTED_RECIPE_KEY = 'recipe';

export interface StudyDrafts {
  /** Null until the user has chosen a recipe or run a study. */
  recipe: RecipeName | null;
  studies: { [Name in RecipeName]: StudyOf<Name> };
}

/** Returns each recipe's saved draft, or else its most recent study, or else its initial study. */
export function loadDrafts(project: Project): StudyDrafts {
  const selectedRecipe = loadSetting(project, SELECTED_RECIPE_KEY) ?? loadSavedStudies(project).at(0)?.recipe;
  const studies = mapRecipes(({ name, draftSettingKey, initialStudy }) => {
    const draft = loadSetting(project, draftSettingKey) as Record<string, unknown> | null;
    // A draft that was saved without `fit` was set up for the central square.
    return draft
      ? parseStudy({ fit: 'crop', ...draft, recipe: name })
      : (loadSavedStudies(project, name).at(0)?.study ?? initialStudy);
  });
  return { recipe: isRecipeName(selectedRecipe) ? selectedRecipe : null, studies: studies as StudyDrafts['studies'] };
}

export function saveDraft(project: Project, study: StudyOf): void {
  saveSetting(project, getRecipe(study).draftSettingKey, study);
  saveSetting(project, SELECTED_RECIPE_KEY, study.recipe);
}
